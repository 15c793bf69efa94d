"""A TCP relay on loopback that delays every byte, as a network would.

Usage: relay.py PORT ROUND_TRIP_MS. It prints its own port, and stops at the end of its input.
"""

from __future__ import annotations

import asyncio
import sys
from collections import deque
from typing import cast


class Side(asyncio.Protocol):
    """One end of a connection. What arrives here leaves by `other`, late but in order."""

    def __init__(self, delay: float) -> None:
        self.delay = delay
        self.loop = asyncio.get_running_loop()
        self.transport: asyncio.Transport | None = None
        self.other: Side | None = None
        self.pending: deque[bytes] = deque()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.pending.append(data)
        self.loop.call_later(self.delay, self.deliver)

    def connection_lost(self, _error: Exception | None) -> None:
        self.data_received(b"")

    def deliver(self) -> None:
        data = self.pending.popleft()
        onward = self.other.transport if self.other else None
        if onward is not None and not onward.is_closing():
            onward.write(data) if data else onward.close()


class Front(Side):
    def __init__(self, delay: float, port: int) -> None:
        super().__init__(delay)
        self.port = port

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        cast(asyncio.Transport, transport).pause_reading()
        self.joining = self.loop.create_task(self.join())

    async def join(self) -> None:
        # TCP's own handshake takes a round trip.
        await asyncio.sleep(2 * self.delay)
        _, back = await self.loop.create_connection(lambda: Side(self.delay), "127.0.0.1", self.port)
        self.other, back.other = back, self
        if self.transport is not None:
            self.transport.resume_reading()


async def main(port: int, delay: float) -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Front(delay, port), "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await loop.run_in_executor(None, sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), int(sys.argv[2]) / 2000))
