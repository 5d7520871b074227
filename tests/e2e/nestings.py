"""Ways to put one text inside another, each with the decoder of Python's library that takes it out again."""
import base64
import csv
import email
import email.header
import email.message
import email.policy
import html
import html.parser
import io
import json
import urllib.parse
from xml.etree import ElementTree


def to_base64(text):
    return base64.b64encode(text.encode()).decode()


def from_base64(text):
    return base64.b64decode(text, validate=True).decode()


def in_xml(text, attribute):
    root = ElementTree.Element("order")
    item = ElementTree.SubElement(root, "note", {"remark": text} if attribute else {})
    item.text = "" if attribute else text
    return ElementTree.tostring(root, encoding="us-ascii").decode()


class Paragraph(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)
        assert self.tags == ["html", "body", "br", "p"], self.tags

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def in_csv(text):
    out = io.StringIO()
    csv.writer(out).writerows([["phone", "note"], ["", text]])
    return out.getvalue()


def in_multipart(text):
    boundary = f"edge{len(text)}"
    return f'--{boundary}\r\nContent-Disposition: form-data; name="note"\r\n\r\n{text}\r\n--{boundary}--\r\n'


def from_multipart(body):
    head = f"Content-Type: multipart/form-data; boundary={body.split()[0][2:]}\r\n\r\n"
    message = email.message_from_bytes((head + body).encode())
    assert not message.defects, message.defects
    part, = message.get_payload()
    return part.get_payload(decode=True).decode()


def in_email(text, coding, charset):
    message = email.message.EmailMessage(email.policy.SMTP)
    message["Subject"] = "Your order"
    message.set_content(text, cte=coding, charset=charset)
    return message.as_string()


def from_email(raw):
    return email.message_from_string(raw, policy=email.policy.default).get_content()


def in_uri(text, charset):
    return f"data:text/plain;charset={charset};base64,{base64.b64encode(text.encode(charset)).decode()}"


def from_uri(uri):
    head, data = uri.strip().split(",")
    return base64.b64decode(data, validate=True).decode(head.split(";")[1].split("=")[1])


def from_query(query):
    return urllib.parse.parse_qs(query.strip(), strict_parsing=True, errors="strict")["q"][0]


def in_words(text):
    """A header cannot hold a line break, so the text is quoted first."""
    return email.header.Header(json.dumps(text, ensure_ascii=False), "utf-8").encode()


def from_words(words):
    return json.loads(str(email.header.make_header(email.header.decode_header(words.strip()))))


LAYERS = {
    "json": (lambda t: json.dumps({"note": t}), lambda t: json.loads(t)["note"]),
    "json key": (lambda t: json.dumps({t: 1}, ensure_ascii=False), lambda t: next(iter(json.loads(t)))),
    "form": (lambda t: urllib.parse.urlencode({"page": 1, "q": t}), from_query),
    "url": (lambda t: "https://shop.test/find?q=" + urllib.parse.quote(t, safe=""),
            lambda t: from_query(urllib.parse.urlsplit(t).query)),
    "base64": (to_base64, lambda t: from_base64(t.strip())),
    "base64 in prose": (lambda t: f"see {to_base64(t)} for more", lambda t: from_base64(t.split()[1])),
    "base64 for urls": (lambda t: base64.urlsafe_b64encode(t.encode()).decode().rstrip("="),
                        lambda t: base64.urlsafe_b64decode(t.strip() + "==").decode()),
    "base64 in lines": (lambda t: base64.encodebytes(t.encode()).decode(), lambda t: from_base64("".join(t.split()))),
    "xml text": (lambda t: in_xml(t, False), lambda t: ElementTree.fromstring(t)[0].text),
    "xml attribute": (lambda t: in_xml(t, True), lambda t: ElementTree.fromstring(t)[0].get("remark")),
    "cdata": (lambda t: f"<note><![CDATA[{to_base64(t) if ']]>' in t else t}]]><!--{']]>' in t}--></note>",
              lambda t: (from_base64 if t.strip().endswith("True--></note>") else str)(ElementTree.fromstring(t).text)),
    "html": (lambda t: f"<html><body><br><p>{html.escape(t).replace('é', '&eacute;').replace('@', '&#x40;')}</p>",
             lambda t: Paragraph(t).text),
    "csv": (in_csv, lambda t: list(csv.reader(io.StringIO(t, newline=""), strict=True))[1][1]),
    "multipart": (in_multipart, from_multipart),
    "quoted-printable": (lambda t: in_email(t, "quoted-printable", "iso-8859-1"), from_email),
    "email in base64": (lambda t: in_email(t, "base64", "utf-8"), from_email),
    "encoded words": (in_words, from_words),
    **{charset: (lambda t, charset=charset: in_uri(t, charset), from_uri)
       for charset in ["utf-16", "utf-16be", "windows-1252", "gb18030"]},
}
