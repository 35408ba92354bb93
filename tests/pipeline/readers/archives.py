"""Small WARC, WAT and ARC records, and short views of a run on them."""

import json

from tests.oracles import links_of


def short(run, prefix="http://s/"):
    return sorted(" ".join(link).replace(prefix, "") for link in links_of(run).elements())


def pages(run):
    return sorted(name.removeprefix("http://s/") for name in run.ranks["node"])


def warc_headers(kind, url, day=1, digest=None, id=None, concurrent_to=None):
    headers = {"WARC-Type": kind, "WARC-Target-URI": url, "WARC-Date": f"2026-01-{day:02}T00:00:00Z"}
    if digest:
        headers["WARC-Payload-Digest"] = digest
    if id:
        headers["WARC-Record-ID"] = f"<urn:test:{id}>"
    if concurrent_to:
        headers["WARC-Concurrent-To"] = f"<urn:test:{concurrent_to}>"
    return headers


def record(kind, url, content, content_type, **options):
    headers = warc_headers(kind, url, **options) | {"Content-Type": content_type, "Content-Length": len(content)}
    lines = [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join(["WARC/1.0", *lines, "", ""]).encode() + content + b"\r\n\r\n"


def request(url, method, **options):
    content = f"{method} / HTTP/1.1\r\nHost: s\r\nAccept: text/html\r\n\r\n".encode()
    return record("request", url, content, "application/http; msgtype=request", **options)


def response(url, body="", status=200, headers=("Content-Type: text/html",), kind="response", **options):
    head = "\r\n".join([f"HTTP/1.1 {status} X", *headers, "", ""]).encode()
    body = body.encode() if isinstance(body, str) else body
    return record(kind, url, head + body, "application/http; msgtype=response", **options)


def page(name, *links, **options):
    return response(f"http://s/{name}", "".join(f"<a href={link}>.</a>" for link in links), **options)


def redirect(name, location, **options):
    return response(f"http://s/{name}", "<a href=/moved>", 301, [f"Location: {location}"], **options)


def wat(url, status=200, headers=None, html=None, **options):
    metadata = {"Response-Message": {"Status": str(status)}, "Headers": headers or {"Content-Type": "text/html"}}
    if html:
        metadata["HTML-Metadata"] = html
    return _wat_record(url, warc_headers("response", url, **options), {"HTTP-Response-Metadata": metadata})


def wat_request(url, method, **options):
    payload = {"HTTP-Request-Metadata": {"Request-Message": {"Method": method}}}
    return _wat_record(url, warc_headers("request", url, **options), payload)


def _wat_record(url, described, payload):
    envelope = {"WARC-Header-Metadata": described, "Payload-Metadata": payload}
    return record("metadata", url, json.dumps({"Envelope": envelope}).encode(), "application/json")


def arc_record(url, content, version=1, date="20260101000000", content_type="text/html"):
    more = " 200 - - 0 site.arc" if version == 2 else ""
    return f"{url} 192.0.2.1 {date} {content_type}{more} {len(content)}\n".encode() + content + b"\n"


def arc_header(version=1):
    more = " Result-code Checksum Location Offset Filename" if version == 2 else ""
    content = f"{version} 0 test\nURL IP-address Archive-date Content-type{more} Archive-length\n"
    return arc_record("filedesc://site.arc", content.encode(), version, content_type="text/plain")
