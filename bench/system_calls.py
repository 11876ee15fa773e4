"""Times single calls of the modules that bind the system and its libraries, on small and large inputs."""

from timing import time_calls

SETUP = r"""
import _blake2, _hmac, _md5, _sha1, _sha2, _sha3, _thread, _uuid, asyncio, bz2, contextlib, ctypes as ct, curses, errno
import faulthandler, fcntl, grp, hashlib, locale, lzma, mmap, multiprocessing, os, pwd, queue, readline, resource
import select, signal, socket, sqlite3, ssl, stat, subprocess, syslog, tempfile, termios, threading, time, zlib
import _posixshmem
from compression import zstd
short = b"The tide turned at 06:45, and the ferry left."
data = b"".join(b"%b Entry %d\n" % (short, i * i) for i in range(1000))
folder = (scratch := tempfile.TemporaryDirectory()).name
for i in range(100):
    with open(path := f"{folder}/file{i}", "wb") as file: file.write(data)
fd, null = os.open(path, os.O_RDWR), os.open(os.devnull, os.O_RDWR)
(inlet, outlet), (_, terminal), segment = os.pipe(), os.openpty(), f"/bench{os.getpid()}"
file, mapped, status, settings = open(path, "rb"), mmap.mmap(fd, 0), os.stat(path), termios.tcgetattr(terminal)
def read(*arguments):
    with open(path, *arguments) as file: return file.read()
now, fifo = time.localtime(), queue.SimpleQueue()
lock, rlock, own = _thread.allocate_lock(), _thread.RLock(), threading.local()
own.x, semaphore = 1, multiprocessing.get_context("fork").Semaphore()
signal.signal(signal.SIGUSR1, lambda number, frame: None)
(left, right), room, poller, epoller = socket.socketpair(), bytearray(len(data)), select.poll(), select.epoll()
poller.register(outlet), epoller.register(outlet)
(datagrams := socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", 0))
address = datagrams.getsockname()

subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key"
               " -out certificate".split(), cwd=folder, check=True, capture_output=True)
serving, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context(cafile=f"{folder}/certificate")
serving.load_cert_chain(f"{folder}/certificate", f"{folder}/key")
def handshake():
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = trusting.wrap_bio(down, up, server_hostname="localhost"), serving.wrap_bio(up, down, server_side=True)
    for end in ends * 2:
        with contextlib.suppress(ssl.SSLWantReadError): end.do_handshake()
    return ends
client, server = handshake()

loop = asyncio.new_event_loop()
async def crowd(count): await asyncio.gather(*[asyncio.sleep(0) for _ in range(count)])
zlib_short, bz2_short, lzma_short, zstd_short = (module.compress(short) for module in (zlib, bz2, lzma, zstd))
zlib_data, bz2_data, lzma_data, zstd_data = (module.compress(data) for module in (zlib, bz2, lzma, zstd))

rows = [(i, f"user{i}", i / 7) for i in range(1000)]
db = sqlite3.connect(":memory:")
db.executescript("create table t(n integer primary key, name, depth);create table spare(n, name, depth)")
db.executemany("insert into t values(?, ?, ?)", rows), db.commit(), db.create_function("twice", 1, lambda n: 2 * n)
(named := db.cursor()).row_factory = sqlite3.Row

class Pair(ct.Structure): _fields_ = [("n", ct.c_int), ("x", ct.c_double)]
libc, Ints, numbers, pair = ct.CDLL(None), ct.c_int * 1000, range(1000), Pair(1, 2)
libc.labs.argtypes, libc.labs.restype, ints, pointer = [ct.c_long], ct.c_long, Ints(*numbers), ct.pointer(pair)
compare = ct.CFUNCTYPE(ct.c_int, ct.POINTER(ct.c_int), ct.POINTER(ct.c_int))(lambda a, b: a[0] - b[0])

os.environ["TERM"], output = "xterm", os.dup(1)
os.dup2(terminal, 1), curses.initscr(), curses.endwin(), os.dup2(output, 1)
pad, motion = curses.newpad(50, 200), curses.tigetstr("cup")
"""

CASES = r"""
os.getpid(); os.getcwd(); os.stat(path); os.fstat(fd); os.access(path, os.R_OK); os.path.exists(folder + "/none")
os.close(os.open(path, os.O_RDONLY)); os.write(outlet, short), os.read(inlet, 99); os.pread(fd, 65536, 0)
os.listdir(folder); [entry.is_file() for entry in os.scandir(folder)]; os.mkdir(path + "d"), os.rmdir(path + "d")
os.fspath(path); os.path.normpath(path); os.urandom(16); os.strerror(errno.ENOENT); os.uname(); status.st_mtime
stat.S_ISDIR(status.st_mode); stat.filemode(status.st_mode)
read("rb"); read("r"); file.seek(0), file.readline(); file.seek(0), file.readinto(room); file.tell()
time.time(); time.monotonic(); time.perf_counter_ns(); time.gmtime(0); time.localtime(); time.mktime(now)
time.strftime("%Y-%m-%d %H:%M:%S", now); time.asctime(now)
signal.raise_signal(signal.SIGUSR1); signal.getsignal(signal.SIGUSR1); signal.pthread_sigmask(signal.SIG_BLOCK, [])
lock.acquire(), lock.release(); with lock: pass; with rlock: pass; _thread.allocate_lock(); _thread.get_ident(); own.x
_thread.start_joinable_thread(int).join(); fifo.put(1), fifo.get(); with semaphore: pass
subprocess.run(["/bin/true"])
os.close(_posixshmem.shm_open(segment, os.O_CREAT, 0o600)), _posixshmem.shm_unlink(segment)
select.select([inlet], [outlet], [], 0); poller.poll(0); epoller.poll(0); epoller.modify(outlet, select.EPOLLOUT)
socket.socket().close(); left.send(short), right.recv(99); left.sendall(data), right.recv_into(room)
datagrams.sendto(short, address), datagrams.recvfrom(99); datagrams.getsockname(); socket.inet_aton("127.0.0.1")
socket.getaddrinfo("127.0.0.1", 80); left.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
handshake(); client.write(short), server.read(); client.write(data[:16000]), server.read(16000); client.getpeercert()
hashlib.sha1(short).digest(); hashlib.sha512(data).digest(); hashlib.sha3_256(data).digest()
hashlib.pbkdf2_hmac("sha256", short, short, 100); _hmac.compute_sha256(short, short); _blake2.blake2s(short).digest()
_md5.md5(short).digest(); _sha1.sha1(short).digest(); _sha2.sha256(short).digest(); _sha3.sha3_256(short).digest()
_md5.md5(data).digest(); _sha1.sha1(data).digest(); _sha2.sha256(data).digest(); _blake2.blake2s(data).digest()
loop.create_future().set_result(1); loop.run_until_complete(crowd(1)); loop.run_until_complete(crowd(200))
mmap.mmap(-1, 4096).close(); mapped[5]; mapped[10:50]; mapped[:]; mapped.find(b"none", 0)
mapped.seek(0), mapped.readline()
fcntl.fcntl(fd, fcntl.F_GETFL); fcntl.flock(fd, fcntl.LOCK_SH); fcntl.ioctl(inlet, termios.FIONREAD, b"1234")
termios.tcgetattr(terminal); termios.tcsetattr(terminal, termios.TCSANOW, settings)
resource.getrusage(resource.RUSAGE_SELF); resource.getrlimit(resource.RLIMIT_NOFILE); pwd.getpwuid(0); grp.getgrgid(0)
syslog.setlogmask(syslog.LOG_UPTO(3)); locale.localeconv(); locale.strxfrm("harbour"); locale.strcoll("ferry", "tide")
locale.nl_langinfo(locale.CODESET); readline.get_current_history_length()
_uuid.generate_time_safe(); faulthandler.dump_traceback(null); readline.add_history("line"), readline.clear_history()
zlib.compress(short); zlib.compress(data); zlib.decompress(zlib_short); zlib.decompressobj().decompress(zlib_data)
zlib.crc32(short); zlib.crc32(data); zlib.adler32(data)
bz2.compress(short); bz2.compress(data); bz2.decompress(bz2_short); bz2.decompress(bz2_data)
lzma.compress(short, preset=0); lzma.compress(data, preset=0); lzma.decompress(lzma_short); lzma.decompress(lzma_data)
zstd.compress(short); zstd.compress(data); zstd.decompress(zstd_short); zstd.decompress(zstd_data)
sqlite3.connect(":memory:").close(); db.execute("select name from t where n = ?", (5,)).fetchone()
db.execute("select * from t").fetchall(); db.executemany("insert into spare values(?, ?, ?)", rows), db.rollback()
db.execute("select sum(twice(n)) from t").fetchone(); [row["name"] for row in named.execute("select * from t")]
ct.c_int(5).value; Pair(1, 2); pair.x; pair.n = 3; pointer.contents; ct.byref(pair); ct.cast(pointer, ct.c_void_p)
ints[5]; ints[:]; Ints(*numbers); ct.create_string_buffer(short).value; ct.sizeof(pair)
libc.labs(-5); libc.strlen(short); libc.qsort(ints, 100, 4, compare)
pad.addch(1, 1, "x"); pad.addstr(1, 1, "harbour", curses.A_BOLD); pad.addstr(0, 0, "tide " * 1000); pad.getyx()
pad.inch(1, 1); pad.move(2, 2); curses.tparm(motion, 5, 3)
"""

if __name__ == "__main__":
    time_calls(SETUP, CASES)
