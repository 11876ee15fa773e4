"""FastAPI under uvicorn on uvloop, with its client in a thread."""

import asyncio
import http.client
import json
import socket

import uvicorn
import uvloop
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

app = FastAPI()
stock = {}


class Item(BaseModel):
    name: str
    count: int


@app.put("/items/{key}")
async def put_item(key: int, item: Item):
    await asyncio.sleep(0)
    stock[key] = item
    return {"loop": type(asyncio.get_running_loop()).__module__, "total": sum(item.count for item in stock.values())}


@app.get("/items/{key}")
def get_item(key: int) -> Item:
    if key not in stock:
        raise HTTPException(404, "no such item")
    return stock[key]


def client(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)

    def ask(method, key, **body):
        data = json.dumps(body).encode() if body else None
        connection.request(method, f"/items/{key}", data, {"content-type": "application/json"})
        reply = connection.getresponse()
        return reply.status, json.load(reply)

    replies = [ask("PUT", key, name=f"né {key}", count=key) for key in range(200)]
    assert replies[-1] == (200, {"loop": "uvloop", "total": 19900})
    print(ask("GET", 7), ask("GET", 700), ask("PUT", 1, name="x", count="many"))
    connection.close()


async def main():
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    serving = asyncio.create_task(server.serve([listener]))
    await asyncio.to_thread(client, listener.getsockname()[1])
    server.should_exit = True
    await serving


uvloop.run(main())
