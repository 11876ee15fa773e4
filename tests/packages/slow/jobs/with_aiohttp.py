import asyncio

import aiohttp
from aiohttp import http_parser, web

assert http_parser.HttpRequestParser.__module__ == "aiohttp._http_parser"


async def add(request):
    return web.json_response({"sum": sum(await request.json()), "for": request.query["for"]})


async def shout(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    async for message in socket:
        await socket.send_str(message.data.upper())
    return socket


async def main():
    app = web.Application()
    app.add_routes([web.post("/add", add), web.get("/shout", shout)])
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    async with aiohttp.ClientSession(f"http://127.0.0.1:{runner.addresses[0][1]}") as session:

        async def ask(n):
            async with session.post("/add", json=list(range(n)), params={"for": f"né {n}"}) as reply:
                return await reply.json()

        replies = await asyncio.gather(*map(ask, range(50)))
        assert replies == [{"sum": n * (n - 1) // 2, "for": f"né {n}"} for n in range(50)]
        async with session.ws_connect("/shout") as socket:
            await socket.send_str("straße")
            print(await socket.receive_str(), (await session.get("/none")).status)
    await runner.cleanup()


asyncio.run(main())
