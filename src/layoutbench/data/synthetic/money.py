"""What a trip costs, in cents, by the tariff of 2024."""

import numpy as np

from ..draws import Draws, Ints
from .trips import JFK, JFK_FLAT, LAGUARDIA, NEGOTIATED, TO_NEWARK, UNKNOWN_RATE, Trips

FLEX, CARD, CASH, NO_CHARGE, DISPUTE = range(5)
# Beside the refunded trips, which have payment types of their own.
PAYMENTS = {CARD: 2_319_046, CASH: 420_100, NO_CHARGE: 7_850, DISPUTE: 4_040}
TIP_PERCENT = {20: 530, 25: 90, 15: 37, 10: 26, 30: 42, 0: 45, -1: 230}  # -1: a round sum
ROUND_TIPS = {100: 51, 150: 11, 200: 60, 250: 10, 300: 28, 400: 14, 500: 18, 600: 3, 1000: 6}
OTHER_TOLLS = {694: 920, 1338: 22, 1538: 18, 1388: 14, 318: 10, 1475: 8, 2138: 5, 260: 3}


def charge(draws: Draws, trips: Trips, flex: bool) -> tuple[Ints, dict[str, Ints]]:
    """Each trip's payment type, and its amounts by column."""
    rate = trips.rate_code
    metered = rate != UNKNOWN_RATE
    at_airport = np.isin(trips.origin, (JFK, LAGUARDIA))
    in_manhattan = metered & (rate != TO_NEWARK)
    in_manhattan &= np.where(at_airport, (rate == JFK_FLAT) | draws.chance(0.4), draws.chance(0.96))
    crosses_river = (trips.distance > 750) & (in_manhattan | ~at_airport) & draws.chance(0.75)
    cents = {
        "fare_amount": _fare(draws, trips, flex),
        "extra": _extra(trips) * (metered & (not flex)),
        "mta_tax": 50 * ~np.isin(rate, (TO_NEWARK, NEGOTIATED)),
        "tolls_amount": draws.choice(OTHER_TOLLS) * crosses_river,
        "improvement_surcharge": 100 * ~draws.chance(0.001),
        "congestion_surcharge": 250 * in_manhattan,
        "Airport_fee": 175 * at_airport,
    }
    before_tip = np.sum(list(cents.values()), axis=0)
    payment_type = np.zeros_like(rate) if flex else draws.choice(PAYMENTS)
    tips = draws.chance(0.3) if flex else (payment_type == CARD) & metered
    percent = draws.choice(TIP_PERCENT)
    tip = np.where(percent < 0, draws.choice(ROUND_TIPS), (before_tip * percent + 50) // 100)
    # Vendor 1 rounds tips to five cents, and counts two surcharges among the extras as well.
    by_vendor_1 = (trips.vendor == 1) & (not flex)
    cents["tip_amount"] = np.where(by_vendor_1, tip // 5 * 5, tip) * tips
    cents["total_amount"] = before_tip + cents["tip_amount"]
    cents["extra"] += (cents["congestion_surcharge"] + cents["Airport_fee"]) * by_vendor_1
    return payment_type, cents


def _fare(draws: Draws, trips: Trips, flex: bool) -> Ints:
    # The meter ticks each fifth of a mile, and each minute in slow traffic.
    slow_seconds = np.maximum(np.minimum(trips.seconds, 7200) - trips.distance * 12 // 10, 0)
    ticks = (trips.distance * 3 + slow_seconds * 60 // 100 + draws.below(60)) // 60
    meter = 300 + 70 * ticks
    if flex:  # priced in advance, to the cent
        return meter * (800 + draws.below(600)) // 1000
    rate = trips.rate_code
    return np.select(
        [rate == JFK_FLAT, rate == TO_NEWARK, rate == NEGOTIATED, rate == UNKNOWN_RATE],
        [7000, meter + 2000, 500 * (2 + draws.below(26)), meter * 7 // 1000 * 100 + 50],
        meter,
    )


def _extra(trips: Trips) -> Ints:
    hour = trips.pickup // 3600 % 24
    weekday = (trips.pickup // 86_400 + 3) % 7 < 5  # 1970 began on a Thursday
    rush, night = weekday & (hour >= 16) & (hour < 20), (hour >= 20) | (hour < 6)
    at_laguardia = (trips.origin == LAGUARDIA) | (trips.destination == LAGUARDIA)
    usual = 250 * rush + 100 * night + 500 * at_laguardia
    return np.where(trips.rate_code == JFK_FLAT, 500 * rush, usual)
