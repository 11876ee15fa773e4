import datetime
import decimal
import enum
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError, computed_field, field_validator


class State(enum.Enum):
    OPEN = "open"
    PAID = "paid"


class Line(BaseModel):
    kind: Literal["goods", "work"] = "goods"
    count: Annotated[int, Field(gt=0)]
    price: decimal.Decimal


class Order(BaseModel):
    name: str
    placed: datetime.datetime
    state: State
    lines: list[Line]
    replaces: Order | None = None

    @field_validator("name")
    @classmethod
    def tidy(cls, name):
        if not name.strip():
            raise ValueError("blank")
        return name.strip().title()

    @computed_field
    def total(self) -> decimal.Decimal:
        return sum(line.count * line.price for line in self.lines)


given = {"name": " ada ", "placed": "2024-03-01T10:00:00+02:00", "state": "paid"}
orders = [Order(**given, lines=[{"count": str(n + 1), "price": "0.25"}]) for n in range(5000)]
assert sum(order.total for order in orders) == decimal.Decimal(5000 * 5001) / 8
assert Order.model_validate_json(orders[3].model_dump_json()) == orders[3]
print(orders[3].model_dump_json(), repr(orders[3].placed.utcoffset()), Line.model_json_schema())
try:
    Order(name=" ", placed="soon", state="lost", lines=[{"count": 0}])
except ValidationError as error:
    print([(detail["loc"], detail["msg"]) for detail in error.errors()])
