"""Times single calls on text, bytes, patterns, streams and data formats, on small and large inputs."""

from timing import time_calls

SETUP = r"""
import base64, binascii, copy, csv, io, json, os, pickle, re, types, unicodedata, zlib
from xml.etree import ElementTree
from xml.parsers import expat
word, other, number, real = "harbour", "lantern", 48213, 1234.5678
line = "  The tide turned at 06:45, and the ferry left for Stornoway.  "
page = "\n".join(f"{line.strip()} Entry {i}, mail pilot{i}@example.org" for i in range(400))
accented, wide = page.replace("e", "é"), page.replace("o", "ο")
data, wide_data, short_data = page.encode(), wide.encode(), line.encode()
words, few = page.split(), line.split()
table = str.maketrans("aeiou", "AEIOU", ",")
record = {"id": 7, "name": "Morag", "tags": ["crew", "pilot"], "depth": 12.75, "home": None, "aboard": True}
records = [record | {"id": i * 977, "depth": i / 7} for i in range(300)]
record_json, records_json = json.dumps(record), json.dumps(records)
rows = [[i, "Morag", "a, b", i / 7] for i in range(300)]
csv.writer(sheet := io.StringIO()).writerows(rows)
sheet_lines = sheet.getvalue().splitlines(True)
coded, packed = base64.b64encode(data), zlib.compress(data)
objects = [types.SimpleNamespace(**item) for item in records]
record_pickle, records_pickle, objects_pickle = map(pickle.dumps, (record, records, objects))
document = "<log>" + "".join(f'<entry n="{i}"><note>{line}</note><by/></entry>' for i in range(300)) + "</log>"
tree = ElementTree.fromstring(document)
chinese = "海港的渡轮在六点四十五分出发 ferry. " * 500
chinese_data = chinese.encode("gbk")
clock, mail, name = re.compile(r"(\d+):(\d+)"), re.compile(r"[\w.]+@[\w.]+"), re.compile(r"[A-Za-z_]\w*")
choice, spaces = re.compile(r"\b(?:ferry|tide|left|Entry)\b"), re.compile(r"\s+")
token = re.compile(r'(?P<n>\d+)|(?P<w>\w+)|(?P<s>\s+)|(?P<q>"(?:[^"\\]|\\.)*")|(?P<o>.)')
japanese, korean = "港のフェリーは六時に出ます ferry. " * 500, "항구의 배는 여섯 시에 떠난다 ferry. " * 500
japanese_data, utf16_data = japanese.encode("euc_jp"), wide.encode("utf-16")
hexadecimal, buffer = data.hex(), bytearray(short_data)
def parse_events(text):
    parser = expat.ParserCreate()
    parser.StartElementHandler = parser.EndElementHandler = parser.CharacterDataHandler = lambda *event: None
    parser.Parse(text, True)
sink = open(os.devnull, "w", encoding="utf-8")
binary_sink = open(os.devnull, "wb")
"""

CASES = r"""
word + other
word == other
word < other
line[5]
line[5:20]
line[::-1]
word * 4
hash(word + other)
"ferry" in line
"Ullapool" in page
"Ullapool" in wide
line.find(",")
page.rfind("Ullapool")
page.count("e")
page.count("the")
line.startswith("  The")
line.endswith((".", "!"))
line.strip()
line.rstrip(". ")
line.split()
line.split(",")
page.split()
page.split(" ")
page.splitlines()
wide.split()
line.partition(",")
" ".join(few)
" ".join(words)
line.replace("ferry", "boat")
page.replace("ferry", "boat")
page.replace("e", "a")
word.upper()
page.lower()
wide.upper()
line.title()
word.isalpha()
word.isidentifier()
word.center(20)
line.translate(table)
page.translate(table)
repr(line)
repr(page)
str(number)
for _ in page: pass
f"{word} {number}"
f"{number:>8,} {real:.2f} {word:^12}"
"%s is %d" % (word, number)
"%5.2f %04x %-10s" % (real, number, word)
"{} is {}".format(word, number)
"{0:>10} {n:05d}".format(word, n=number)
line.encode()
line.encode("utf-8")
accented.encode()
wide.encode()
short_data.decode()
data.decode()
wide_data.decode()
wide.encode("utf-16")
accented.encode("cp1252")
data.decode("cp1252")
short_data + short_data
short_data[5:20]
data.split(b"\n")
data.hex()
bytes(range(200))
bytearray(short_data).extend(short_data)
b"%s %d" % (short_data, number)
name.match(word)
name.match(line)
clock.search(line).group(1)
clock.findall(page)
mail.findall(page)
mail.findall(wide)
choice.findall(page)
spaces.split(page)
spaces.sub("_", line)
clock.sub(r"\2:\1", page)
name.sub(lambda found: found[0], page)
[found.lastgroup for found in token.finditer(page)]
sink.write(line)
print(word, number, file=sink)
binary_sink.write(short_data)
open(os.devnull, encoding="utf-8").close()
list(io.TextIOWrapper(io.BytesIO(data), "utf-8"))
list(io.BufferedReader(io.BytesIO(data)))
list(io.StringIO(page))
io.StringIO().writelines(words)
io.BytesIO(short_data).read(8)
json.loads(record_json)
json.loads(records_json)
json.dumps(record)
json.dumps(records)
json.dumps(records, indent=2)
list(csv.reader(sheet_lines))
csv.writer(io.StringIO()).writerows(rows)
pickle.dumps(record)
pickle.dumps(records)
pickle.dumps(objects)
pickle.loads(record_pickle)
pickle.loads(records_pickle)
pickle.loads(objects_pickle)
ElementTree.fromstring(document)
list(tree.iter("note"))
[entry.find("by") for entry in tree]
zlib.decompress(packed)
chinese.encode("gbk")
chinese_data.decode("gbk")
base64.b64encode(data)
base64.b64decode(coded)
binascii.crc32(data)
unicodedata.normalize("NFD", accented)
unicodedata.category("é"); unicodedata.name("é"); unicodedata.lookup("SNOWMAN")
unicodedata.normalize("NFC", "e\u0301")
unicodedata.normalize("NFKC", wide); unicodedata.east_asian_width("海")
line.encode("ascii"); line.encode("utf-16"); "海港".encode("gbk"); wide.encode("ascii", "replace")
wide.encode("utf-32")
chinese.encode("ascii", "backslashreplace"); chinese.encode("ascii", "xmlcharrefreplace"); json.dumps(chinese)
chinese_data.decode("utf-8", "replace"); chinese_data.decode("ascii", "surrogateescape"); list(tree.iter()); tree[1:5]
wide.encode("unicode_escape"); data.decode("unicode_escape"); data.decode("latin-1"); utf16_data.decode("utf-16")
japanese.encode("shift_jis"); japanese.encode("iso2022_jp"); japanese_data.decode("euc_jp"); korean.encode("cp949")
page.casefold(); page.swapcase(); page.isascii(); page.expandtabs(); word.zfill(12); line.rsplit(None, 1); ascii(wide)
data.find(b"Ullapool"); data.replace(b"ferry", b"boat"); data.upper(); short_data.strip(); b" ".join([short_data] * 8)
bytes.fromhex("deadbeef"); bytes(4096); repr(data); data.translate(None, b"e"); short_data[5]; list(data)
buffer.append(1), buffer.pop(); buffer[5] = 7; buffer[5:9] = b"abcd"; bytes(buffer)
buffer.extend(data), buffer.__delitem__(slice(-len(data), None))
binascii.hexlify(short_data); binascii.unhexlify(hexadecimal); base64.b64encode(short_data); binascii.b2a_qp(data)
expat.ParserCreate().Parse("<a/>", True); parse_events(document); ElementTree.Element("a", n="1"); tree[5].get("n")
ElementTree.fromstring("<a><b>text</b></a>"); copy.deepcopy(tree); next(csv.reader([line])); csv.writer(sink)
repr(packed); packed.hex(":"); binascii.a2b_qp(data)
re.purge(), re.compile(r"(\w+)@(\w+)\.org")
"""

if __name__ == "__main__":
    time_calls(SETUP, CASES)
