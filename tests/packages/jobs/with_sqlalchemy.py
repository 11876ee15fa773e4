"""SQLAlchemy's asyncio layer, which suspends the ORM's plain code in greenlets while the driver waits."""

import asyncio

from sqlalchemy import ForeignKey, func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import AsyncAttrs, AsyncSession, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


class Base(AsyncAttrs, DeclarativeBase):
    id: Mapped[int] = mapped_column(primary_key=True)


class Author(Base):
    __tablename__ = "author"
    name: Mapped[str] = mapped_column(unique=True)
    books: Mapped[list[Book]] = relationship()


class Book(Base):
    __tablename__ = "book"
    author_id: Mapped[int] = mapped_column(ForeignKey("author.id"))
    pages: Mapped[int]


async def library(size):
    engine = create_async_engine("sqlite+aiosqlite://")
    async with engine.begin() as connection:
        await connection.run_sync(Base.metadata.create_all)
    async with AsyncSession(engine) as session:
        session.add_all(Author(name=f"a{n}", books=[Book(pages=n * k) for k in range(4)]) for n in range(size))
        await session.commit()
        pages = 0
        for author in await session.scalars(select(Author)):
            pages += sum(book.pages for book in await author.awaitable_attrs.books)
        assert pages == await session.scalar(select(func.sum(Book.pages))) == 3 * size * (size - 1)
        session.add(Author(name="a1"))
        try:
            await session.commit()
        except IntegrityError as error:
            refusal = str(error.orig)
    await engine.dispose()
    return pages, refusal


async def main():
    print(await asyncio.gather(library(40), library(70), library(100)))


asyncio.run(main())
