import io

from lxml import etree, html

root = etree.Element("shelf")
for number in range(5000):
    etree.SubElement(root, "book", year=str(1900 + number % 120)).text = f"Título {number} & co"
text = etree.tostring(root, encoding="utf-8")
assert sum(int(book.get("year")) for _, book in etree.iterparse(io.BytesIO(text), tag="book")) == 9_795_900
calls = {(None, "is_leap"): lambda context, year: year % 4 == 0}
print(root.xpath("count(book[is_leap(number(@year))])", extensions=calls), root.findtext("book[@year='1999']"))
style = etree.XSLT(etree.XML("""
    <stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><output method="text"/>
    <template match="/"><value-of select="sum(//book/@year)"/></template></stylesheet>"""))
assert str(style(root)) == "9795900"
print(html.fromstring("<p>one<br>two <a href=x>three").text_content())
try:
    etree.XML("<a><b></a>")
except etree.XMLSyntaxError as error:
    print(error.position, error.msg)
