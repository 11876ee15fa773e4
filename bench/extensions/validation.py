"""Validates and serialises nested records with pydantic, some of whose checks are written in Python."""

import datetime

from pydantic import BaseModel, Field, ValidationError, field_validator


class Stop(BaseModel):
    place: str
    arrives: datetime.datetime
    parcels: int = Field(ge=0)

    @field_validator("place")
    @classmethod
    def tidy(cls, place: str) -> str:
        return place.strip().title()


class Route(BaseModel):
    number: int
    driver: str | None = None
    stops: list[Stop]


def run(count: int) -> tuple[int, int]:
    size = refused = 0
    for number in range(count):
        stops = [
            {"place": f" depot {n}", "arrives": f"2024-05-01T0{n}:30", "parcels": number % 50 - n} for n in range(4)
        ]
        try:
            route = Route.model_validate({"number": str(number), "stops": stops})
        except ValidationError as error:
            refused += len(error.errors())
        else:
            size += len(Route.model_validate_json(route.model_dump_json()).model_dump()["stops"])
    return size, refused


print(run(20_000))
