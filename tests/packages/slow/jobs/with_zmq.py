import threading

import numpy as np
import zmq


def serve(socket):
    while (request := socket.recv_pyobj()) is not None:
        socket.send(np.arange(request), copy=False)  # ZeroMQ's own thread releases the array


with zmq.Context() as context, context.socket(zmq.REP) as server, context.socket(zmq.REQ) as client:
    client.connect(f"tcp://127.0.0.1:{server.bind_to_random_port('tcp://127.0.0.1')}")
    thread = threading.Thread(target=serve, args=[server])
    thread.start()
    for size in range(0, 40000, 200):
        client.send_pyobj(size)
        assert np.frombuffer(client.recv(copy=False), np.int64).sum() == size * (size - 1) // 2
    client.send_pyobj(None)
    thread.join()
    print(size)
