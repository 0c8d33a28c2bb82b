"""Workloads for the generated tables. Each function gives a query of each kind, with drawn values."""

from datetime import date, timedelta
from random import Random

MODES = ["AIR", "REG AIR", "MAIL", "SHIP", "TRUCK", "RAIL", "FOB"]


def days(draw: Random, column: str, count: int, first: str, span: int) -> str:
    start = date.fromisoformat(first) + timedelta(draw.randrange(span - count))
    return f"{column} >= date '{start}' and {column} < date '{start + timedelta(count)}'"


def lineitem(draw: Random) -> list[str]:
    def within(column: str, count: int, span: int = 2300) -> str:
        return days(draw, column, count, "1992-03-01", span)

    revenue = "select sum(l_extendedprice * l_discount) from t where"
    quantity, discount = draw.randrange(1, 40), draw.randrange(2, 9)
    return [
        f"{revenue} {within('l_shipdate', 365)} and l_discount between 0.0{discount - 1} and 0.0{discount + 1} and l_quantity < 24",
        f"{revenue} {within('l_shipdate', 30)}",
        f"select l_shipmode, count(*) from t where l_shipmode in {tuple(draw.sample(MODES, 2))} and {within('l_receiptdate', 365)} and l_commitdate < l_receiptdate group by 1",
        f"{revenue} l_returnflag = 'R' and {within('l_shipdate', 90, span=1100)}",
        f"{revenue} l_shipmode = '{draw.choice(MODES)}' and l_shipinstruct = 'DELIVER IN PERSON' and l_quantity between {quantity} and {quantity + 10}",
        f"{revenue} l_partkey = {draw.randrange(1, 200_000)}",
        f"{revenue} l_suppkey = {draw.randrange(1, 10_000)} and {within('l_shipdate', 365)}",
        f"{revenue} l_shipmode = '{draw.choice(MODES)}' and {within('l_commitdate', 7)}",
    ]


def spark_log(draw: Random) -> list[str]:
    """Ten kinds on TPC-H's `orders`, one with a join to `customer`."""
    day = date(1992, 3, 1) + timedelta(draw.randrange(2200))
    table, key = "tpch.`orders`", draw.randrange(1, 150_000)
    week = f"o_orderdate >= '{day}' AND o_orderdate < date_add('{day}', 7)"
    return [
        f"SELECT sum(`o_totalprice`) FROM {table} WHERE {week}",
        f"SELECT count(*) FROM {table} WHERE o_custkey = {key}",
        f'SELECT max(o_totalprice) FROM {table} WHERE o_clerk = "Clerk#{draw.randrange(1, 1000):09}"',
        f"SELECT o_orderpriority, count(*) AS n FROM {table} WHERE {week} GROUP BY 1",
        f"SELECT o_orderkey, o_totalprice FROM {table} WHERE o_custkey IN ({key}, {key + 7})",
        f"SELECT avg(o_totalprice) FROM {table} WHERE o_orderstatus = 'F' AND o_orderdate = to_date('{day}')",
        f"SELECT count(*) FROM {table} WHERE o_orderdate BETWEEN '{day}' AND add_months('{day}', 3) AND o_totalprice > {key}",
        f"SELECT nvl(sum(o_totalprice), 0) FROM {table} WHERE o_custkey BETWEEN {key} AND {key + 500}",
        f"WITH w AS (SELECT * FROM {table} WHERE {week}) SELECT count(DISTINCT o_custkey) FROM w",
        f"SELECT c_mktsegment, sum(o_totalprice) AS total FROM {table} o JOIN tpch.customer c ON o.o_custkey = c.c_custkey WHERE {week} GROUP BY 1",
    ]


def groceries(draw: Random) -> list[str]:
    day = date(2017, 1, 8) + timedelta(draw.randrange(340))
    products = [1082185, 1029743, 995242, 1106523, 981760, 1133018, 883404, 1127831, 951590, 826249]
    return [
        f"SELECT sum(sales_value) FROM t WHERE household_id = {draw.randrange(1, 2500)}",
        f"SELECT sum(sales_value) FROM t WHERE product_id = {draw.choice(products)}",
        f"SELECT sum(sales_value) FROM t WHERE transaction_timestamp >= '{day}' AND transaction_timestamp < '{day + timedelta(7)}'",
    ]


def survey(draw: Random) -> list[str]:
    income = draw.randrange(20_000, 60_000)
    return [
        f"SELECT count(*), avg(scale_12), sum(weight) FROM t WHERE postcode = 'PC{draw.randrange(10_000, 22_000)}'",
        f"SELECT habit_3, avg(hours_4) AS hours FROM t WHERE income BETWEEN {income} AND {income + 500} GROUP BY habit_3",
    ]


def tickets(draw: Random) -> list[str]:
    company, agent = draw.randrange(9_000), f"'agent {draw.randrange(700)}'"
    return [
        f"SELECT opened, subject, question FROM t WHERE company = {company}",
        f"SELECT count(*), avg(minutes) FROM t WHERE agent = {agent}",
        f"SELECT subject, minutes FROM t WHERE agent = {agent} AND minutes BETWEEN 400 AND 2000",
        f"SELECT agent, count(*) AS n FROM t WHERE company IN ({company}, {company + 1}) GROUP BY agent",
    ]


def orders(draw: Random) -> list[str]:
    customer, product = draw.randrange(50_000), draw.randrange(100, 3_000)
    country, amount = draw.choice(["DE", "FR", "GB", "JP", "US", "BR"]), draw.randrange(100, 300)
    return [
        f"SELECT placed, amount FROM t WHERE customer_id = {customer}",
        f"SELECT sum(amount) FROM t WHERE product = {product}",
        f"SELECT country, sum(quantity) AS sold FROM t WHERE product = {product} GROUP BY country",
        f"SELECT avg(amount) FROM t WHERE country = '{country}' AND product BETWEEN {product} AND {product + 20}",
        f"SELECT count(*) FROM t WHERE customer_id BETWEEN {customer} AND {customer + 100} AND amount BETWEEN {amount} AND 1000",
    ]


def trips(draw: Random) -> list[str]:
    pickup, dropoff = (
        draw.choice([43, 48, 68, 79, 100, 107, 141, 163, 170, 234]) for _ in range(2)
    )
    return [
        f"SELECT avg(fare_amount) FROM t WHERE PULocationID = {pickup}",
        f"SELECT count(*), sum(total_amount) FROM t WHERE DOLocationID = {dropoff}",
        f"SELECT avg(trip_distance), avg(tip_amount) FROM t WHERE PULocationID = {pickup} AND DOLocationID = {dropoff}",
    ]
