"""Who drove where and when."""

from dataclasses import dataclass

import numpy as np

from ..draws import Bools, Draws, Ints

JFK, LAGUARDIA, NEWARK = 132, 138, 1
STANDARD, JFK_FLAT, TO_NEWARK, SUBURBS, NEGOTIATED, UNKNOWN_RATE = 1, 2, 3, 4, 5, 99

# fmt: off
# The busiest zones, with their pickups and drop-offs in 10,000 trips.
BUSY_ZONES = {
    236: (507, 457), 237: (493, 425), 132: (479, 94), 161: (450, 362), 230: (361, 315),
    186: (331, 217), 162: (317, 256), 142: (312, 278), 138: (292, 87), 234: (291, 218),
    163: (288, 242), 68: (285, 286), 239: (281, 264), 249: (255, 171), 170: (249, 274),
    141: (248, 262), 79: (237, 211), 48: (228, 256), 140: (204, 230), 164: (204, 225),
    263: (197, 228), 107: (189, 190), 238: (188, 253), 246: (167, 205), 229: (163, 197),
    90: (156, 133), 113: (154, 128), 43: (150, 100), 100: (146, 139), 114: (129, 111),
    143: (123, 138), 144: (123, 98), 262: (120, 153), 231: (111, 156), 137: (108, 139),
    233: (101, 125), 148: (100, 133), 158: (93, 80), 211: (92, 87), 151: (66, 89),
    166: (56, 67), 50: (51, 101), 261: (50, 57), 13: (48, 76), 125: (46, 54),
    75: (40, 119), 70: (33, 8), 41: (33, 50), 88: (31, 35), 87: (30, 75),
}
# Hundredths of a mile, by quantile.
CITY_DISTANCE = {0: 0, .015: 0, .05: 38, .1: 56, .25: 93, .5: 149, .75: 250, .85: 335, .9: 420,
                 .95: 640, .99: 1200, .9995: 2400, 1: 6000}
JFK_DISTANCE = {0: 0, .03: 100, .25: 1080, .45: 1650, .75: 1850, .95: 2200, .995: 3500, 1: 6000}
LAGUARDIA_DISTANCE = {0: 0, .1: 550, .25: 830, .5: 943, .75: 1052, .97: 1500, 1: 3500}
# Seconds of driving as a percentage of the usual for the distance, by quantile.
TRAFFIC = {0: 25, .02: 48, .1: 63, .25: 78, .5: 100, .75: 128, .9: 160, .99: 245, 1: 480}
# fmt: on
QUIET_ZONES = [zone for zone in range(1, 266) if zone not in BUSY_ZONES and zone not in (103, 104)]


@dataclass(frozen=True)
class Trips:
    vendor: Ints
    pickup: Ints  # seconds since 1970
    seconds: Ints
    passengers: Ints
    distance: Ints  # hundredths of a mile
    reported_distance: Ints
    rate_code: Ints
    forwarded: Bools
    origin: Ints
    destination: Ints


def drive(draws: Draws, hour: Ints, flex: bool) -> Trips:
    """Within an hour, each cab's trips come together and in order, and the cabs in no order."""
    row = np.arange(draws.rows)
    new_cab = draws.chance(0.59) | (np.diff(hour, prepend=-1) != 0)
    cab_start = np.maximum.accumulate(row * new_cab)
    vendor = draws.choice({1: 735_000, 2: 2_229_000, 6: 260})[cab_start]

    destination = draws.choice(_zone_weights(column=1, quiet_total=1300))
    origin = draws.choice(_zone_weights(column=0, quiet_total=640))
    last_stop = np.roll(destination, 1)
    stays = ~new_cab & np.isin(last_stop, list(BUSY_ZONES)) & draws.chance(0.61)
    origin = np.where(stays, last_stop, origin)

    rate_code = _rate_code(draws, vendor, origin, destination)
    destination = np.where(rate_code == TO_NEWARK, NEWARK, destination)
    distance = np.select(
        [_touches(JFK, origin, destination) | np.isin(rate_code, (TO_NEWARK, SUBURBS)),
         _touches(LAGUARDIA, origin, destination) | (rate_code == UNKNOWN_RATE)],
        [draws.spread(JFK_DISTANCE), draws.spread(LAGUARDIA_DISTANCE)],
        draws.spread(CITY_DISTANCE),
    )  # fmt: skip
    usual_seconds = 100 + np.minimum(distance * 37 // 10, 590 + distance * 93 // 100)
    seconds = (usual_seconds * draws.spread(TRAFFIC) + draws.below(usual_seconds)) // 100
    meter_left_on = draws.chance(0.0006)
    wild_odometer = draws.chance(0.0002 if flex else 0)
    reported = np.where(vendor == 1, (distance + 5) // 10 * 10, distance)

    return Trips(
        vendor=vendor,
        pickup=_pickup(draws, hour, cab_start),
        seconds=np.where(meter_left_on, 86_400 - seconds, seconds),
        passengers=_passengers(draws, cab_start),
        distance=distance,
        reported_distance=np.where(wild_odometer, draws.below(20_000_000), reported),
        rate_code=rate_code,
        forwarded=draws.chance(0.004),
        origin=origin,
        destination=destination,
    )


def _pickup(draws: Draws, hour: Ints, cab_start: Ints) -> Ints:
    row = np.arange(draws.rows)
    cab_trips = np.bincount(cab_start)[cab_start]
    # A cab's trips share out the hour.
    second = ((row - cab_start) * 3600 + draws.below(3600)) // cab_trips
    misfiled = draws.choice({0: 992, -1: 6, 1: 2})
    return (hour + misfiled) * 3600 + second


def _passengers(draws: Draws, cab_start: Ints) -> Ints:
    counts = {0: 31_465, 1: 2_188_739, 2: 405_103, 3: 91_262, 4: 51_974, 5: 33_506, 6: 22_353}
    passengers = draws.choice(counts)
    # Many drivers never change the number.
    return np.where(draws.chance(0.5), passengers[cab_start], passengers)


def _rate_code(draws: Draws, vendor: Ints, origin: Ints, destination: Ints) -> Ints:
    odd = draws.choice({STANDARD: 2_790_733, TO_NEWARK: 7_954, SUBURBS: 6_365, NEGOTIATED: 19_410})
    flat = _touches(JFK, origin, destination) & draws.chance(0.725)
    return np.select([(vendor == 1) & draws.chance(0.041), flat], [UNKNOWN_RATE, JFK_FLAT], odd)


def _touches(zone: int, origin: Ints, destination: Ints) -> Bools:
    return (origin == zone) | (destination == zone)


def _zone_weights(column: int, quiet_total: int) -> dict[int, int]:
    # Multiplying by 89 scatters the zones' ranks, as a zone's number says nothing of its traffic.
    tail = {zone: 100_000 // (15 + zone * 89 % 269) for zone in QUIET_ZONES}
    scale = sum(tail.values())
    busy = {zone: trips[column] * scale for zone, trips in BUSY_ZONES.items()}
    return busy | {zone: weight * quiet_total for zone, weight in tail.items()}
