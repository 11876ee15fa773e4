"""A data clean-up: messy CSV rows are parsed, validated with attrs, merged, and written as JSON, by rules in TOML."""

import csv
import datetime
import decimal
import io
import json
import re
import unicodedata
from collections import Counter

import attrs
import tomli
from workload import ROUNDS, report, word

RULES = tomli.loads("""
date_formats = ["%Y-%m-%d", "%d/%m/%Y", "%b %d %Y"]
[countries]
uk = "GB"
"great britain" = "GB"
deutschland = "DE"
""")


def tidy_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).title()


def read_date(text: str) -> datetime.date:
    for pattern in RULES["date_formats"]:
        try:
            return datetime.datetime.strptime(text.strip(), pattern).date()
        except ValueError:
            continue
    raise ValueError(f"not a date: {text!r}")


def read_amount(text: str) -> decimal.Decimal:
    return decimal.Decimal(re.sub(r"[^\d.-]", "", text) or "0")


def read_country(text: str) -> str:
    return str(RULES["countries"].get(text.strip().lower(), text.strip().upper()))


@attrs.frozen
class Payment:
    name: str = attrs.field(converter=tidy_name)
    email: str = attrs.field(validator=attrs.validators.matches_re(r"[\w.]+@\w+\.\w+"))
    day: datetime.date = attrs.field(converter=read_date)
    amount: decimal.Decimal = attrs.field(converter=read_amount, validator=attrs.validators.ge(decimal.Decimal()))
    country: str = attrs.field(converter=read_country, validator=attrs.validators.in_({"GB", "DE", "FR"}))


table = io.StringIO()
writer = csv.writer(table)
writer.writerow(attrs.fields_dict(Payment))
for number in range(ROUNDS):
    day = datetime.date(2024, 1, 1) + datetime.timedelta(number % 400)
    writer.writerow(
        [
            f" {word(number).upper()}\N{NO-BREAK SPACE} {word(number // 3)}é",
            f"{word(number)}.{number % 900}{'@' if number % 37 else ' at '}example.org",
            day.strftime(RULES["date_formats"][number % 3]) if number % 53 else "soon",
            f"£{number * 37 % 5000 - 40:,}.{number % 100:02}",
            ["uk", "Great Britain ", "fr", "Deutschland", "de", "Narnia"][number % 11 % 6],
        ]
    )

latest: dict[str, Payment] = {}
refusals: Counter[str] = Counter()
for row in csv.DictReader(io.StringIO(table.getvalue())):
    try:
        payment = Payment(**row)
    except ValueError as error:
        refusals[str(error.args[0])[:10]] += 1
        continue
    if earlier := latest.get(payment.email):
        payment = attrs.evolve(
            payment, day=str(max(payment.day, earlier.day)), amount=str(payment.amount + earlier.amount)
        )
    latest[payment.email] = payment
print(len(latest), sorted(refusals.items()))
report("json", json.dumps([attrs.asdict(latest[key]) for key in sorted(latest)], default=str, indent=1))
