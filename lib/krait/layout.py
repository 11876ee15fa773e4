"""What a type object holds, and how an object lies in memory."""

import sys
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import _krait

from .names import distinct_names, is_type, table, true_attribute, type_name
from .symbols import function_name


class Slot(NamedTuple):
    function: str
    origin: Literal["own", "inherited", "dispatches"]
    source: str  # the type that it is inherited from, or the special methods that it calls


@dataclass
class TypeReport:
    name: str
    metatype: str
    basicsize: int
    itemsize: int
    preheader: int
    attribute_slots: int
    flags: list[str]
    mro: list[str] = field()  # or type.mro would be taken for its default
    version_tag: int
    slots: dict[str, Slot]

    def __str__(self) -> str:
        sizes = f"basic {self.basicsize}, item {self.itemsize}, preheader {self.preheader}"
        facts = [
            ("type", self.name),
            ("metatype", self.metatype),
            ("sizes", sizes + (f", attribute slots {self.attribute_slots}" if self.attribute_slots else "")),
            ("flags", " ".join(self.flags)),
            ("mro", ", ".join(self.mro)),
            ("version tag", self.version_tag or "none"),
        ]
        words = {"own": "own", "inherited": "inherited from ", "dispatches": "dispatches to "}
        slots = [(name, slot.function, words[slot.origin] + slot.source) for name, slot in self.slots.items()]
        return f"{table(facts)}\n\n{table(slots)}"


def _special_methods(mro: tuple[type, ...], names: list[str], titles: dict[int, str]) -> str:
    owners = {name: [base for base in mro if name in true_attribute(base, "__dict__")] for name in names}
    return ", ".join(f"{titles[id(bases[0])]}.{name}" for name, bases in owners.items() if bases)


def describe_type(cls: type) -> TypeReport:
    """Report a type's sizes, flags, MRO and version tag, and where each of its slots comes from."""
    if not is_type(cls):
        raise TypeError(f"expected a type, not an instance of {type_name(type(cls))}")
    version_tag, preheader, attribute_slots, flag_bits = _krait.facts(cls)
    mro = true_attribute(cls, "__mro__") or ()  # there is none yet while a metaclass computes it
    titles = distinct_names([cls, *mro])
    ancestors = [(base, {name: address for name, address, _ in _krait.slots(base)}) for base in reversed(mro)]
    slots = {}
    for name, address, methods in _krait.slots(cls):
        first = next((base for base, functions in ancestors if functions.get(name) == address), cls)
        if methods:
            slots[name] = Slot(function_name(address), "dispatches", _special_methods(mro, methods, titles))
        elif first is cls:
            slots[name] = Slot(function_name(address), "own", "")
        else:
            slots[name] = Slot(function_name(address), "inherited", titles[id(first)])
    return TypeReport(
        name=titles[id(cls)],
        metatype=type_name(type(cls)),
        basicsize=true_attribute(cls, "__basicsize__"),
        itemsize=true_attribute(cls, "__itemsize__"),
        preheader=preheader,
        attribute_slots=attribute_slots,
        flags=[name for name, bit in flag_bits.items() if true_attribute(cls, "__flags__") & bit],
        mro=[titles[id(base)] for base in mro],
        version_tag=version_tag,
        slots=slots,
    )


class Field(NamedTuple):
    offset: int
    size: int
    name: str  # empty for a word that is private to the type
    value: str


@dataclass
class ObjectReport:
    address: int
    references: int | None  # None if it is immortal
    type: str
    fields: list[Field]

    def __str__(self) -> str:
        count = "immortal" if self.references is None else self.references
        facts = [("address", hex(self.address)), ("references", count), ("type", self.type)]
        return f"{table(facts)}\n\n{table([('offset', 'size', 'field', 'value'), *self.fields], right=2)}"


def describe_object(value: object) -> ObjectReport:
    """Report an object's memory, without running its code or changing it. The count includes this call's reference."""
    address, name, is_immortal = id(value), type_name(type(value)), sys._is_immortal(value)
    holder = [value]
    del value
    fields: list[Field] = []
    for new in map(Field._make, _krait.fields(holder)):
        if not any(old.offset < new.offset + new.size and new.offset < old.offset + old.size for old in fields):
            fields.append(new)
    return ObjectReport(address, None if is_immortal else int(fields[0].value), name, sorted(fields))
