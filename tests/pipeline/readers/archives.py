"""Small WARC and WAT records."""

import json


def record(kind, url, content, content_type, day=1, digest=None):
    headers = [f"WARC-Type: {kind}", f"WARC-Target-URI: {url}", f"WARC-Date: 2026-01-{day:02}T00:00:00Z"]
    headers += [f"Content-Type: {content_type}", f"Content-Length: {len(content)}"] + [
        f"WARC-Payload-Digest: {digest}"
    ] * bool(digest)
    return "\r\n".join(["WARC/1.0", *headers, "", ""]).encode() + content + b"\r\n\r\n"


def response(url, body="", status=200, headers=("Content-Type: text/html",), kind="response", **options):
    head = "\r\n".join([f"HTTP/1.1 {status} X", *headers, "", ""]).encode()
    body = body.encode() if isinstance(body, str) else body
    return record(kind, url, head + body, "application/http; msgtype=response", **options)


def page(name, *links, **options):
    return response(f"http://s/{name}", "".join(f"<a href={link}>.</a>" for link in links), **options)


def redirect(name, location, **options):
    return response(f"http://s/{name}", "<a href=/moved>", 301, [f"Location: {location}"], **options)


def wat(url, status=200, headers=None, html=None):
    metadata = {"Response-Message": {"Status": str(status)}, "Headers": headers or {"Content-Type": "text/html"}}
    envelope = {
        "WARC-Header-Metadata": {"WARC-Type": "response", "WARC-Target-URI": url, "WARC-Date": "2026-01-01T00:00:00Z"},
        "Payload-Metadata": {"HTTP-Response-Metadata": metadata | ({"HTML-Metadata": html} if html else {})},
    }
    return record("metadata", url, json.dumps({"Envelope": envelope}).encode(), "application/json")
