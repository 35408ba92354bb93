"""Edge tables as people save them: the same links as a clean file, or a message that names the cause."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.pipeline.readers.text import lines
from tests.oracles import command, links_of

WORDS, NUMBERS = Counter([("a", "b"), ("b", "c")]), Counter([(1, 2), (2, 3)])
CLEAN = b"source,target\na,b\nb,c\n"


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(b",", sign) for sign in (b"\t", b";", b"|", b" ", b"   ", b" , ", b" | ", b" \t ")),
        *(CLEAN.replace(b"\n", end) for end in (b"\r\n", b"\r", b"\n\n", b",\n", b"\n,\n", b" \r\r\n")),
        b"\xef\xbb\xbf" + CLEAN.rstrip(),
        "source,target\n\xa0a,b\xa0\nb,c",
        '"source","target"\n"a", "b"\n"b" ,c\n',
        'source,target,anchor\na,b,"x,y\nz,w"\nb,c,5" disk\n',
        "source,target,anchor\na,b\nb,c,more\n",
        "My links\n\nsource,target\na,b\nb,c\n",
        "Exported,2026-01-02\nsource,target\na,b\nb,c\n",
        "Links from A to B\nfrom to\na b\nb c\n",
        "sep=;\nsource;target\na;b\nb;c\n",
        "# made by me, today\n% too\nsource,target\na,b\n# half way\nb,c\n#end\n",
        "#source,target\na,b\nb,c\n",
        "# target source\nb a\nc b\n",
        "id,TO,Anchor,From\n1,b,x,a\n2,c,y,b\n",
        ",src_url,dst_url\n0,a,b\n1,b,c\n",
        ",0,1\n0,a,b\n1,b,c\n",
        "source,target,source_host,target_host\na,b,x,y\nb,c,x,y\n",
        "source,target\na,b\n\ufeffsource,target\nb,c\n",
        "source  target\n------  ------\na       b\nb       c\n",
        "| source | target |\n|---|---|\n| a | b |\n| b | c |\n",
        "a,b\nb,c\n",
        "a -> b\nb -> c\n",
        gzip.compress(CLEAN[:16]) + gzip.compress(CLEAN[16:]),
        bz2.compress(CLEAN),
        lzma.compress(CLEAN),
        pa.compress(CLEAN, "zstd", asbytes=True),
        zipped(
            **{
                "1.csv": "source,target\na,b",
                "x/2.gz": gzip.compress(b"to,from\nc,b"),
                "__MACOSX/._1": "\0",
                "README": "Hi all",
            }
        ),
        '{"source": "a", "target": "b", "more": [1]}\n{"target": "c", "source": "b"}\n',
        '// a note\n{"source": "a", "target": "b"}\n# more\n{"source": "b", "target": "c"}',
        '\ufeff{"From": "a", "To": "b"}\r\n\r\n {"From": "b", "To": "c"}',
        workbook(
            Notes=[["Read me"]],
            Links=[["My links"], [], [None, "Target", "Source"], [None, "b", "a "], [], [None, "c", "b"]],
        ),
    ],
    ids=lambda content: ascii(content)[:40],
)
def test_forms_of_one_table(rank, content):
    assert links_of(rank(content)) == WORDS


@pytest.mark.parametrize(
    "content",
    [
        "1,2\n2,3\n",
        "left right\n1 2\n2 3\n",
        "My list of links\n1 2\n2 3\n",
        "#a\tb\n1\t2\n#2\t9\n2\t3\n",
        "  1   2\n\t2\t3  \n",
        "a,b,label\n1,2,x\n2,3,y\n",
        '{"u": 1, "v": 2}\n{"u": "2", "v": 3}\n',
        workbook(Links=[[1, 2], [2.0, "3"]]),
    ],
    ids=lambda content: ascii(content)[:40],
)
def test_forms_of_a_numbered_table(rank, content):
    assert links_of(rank(content)) == NUMBERS


@pytest.mark.parametrize(
    ("content", "options", "links"),
    [
        ("%C3\tb\n#tag\t%C3\n", {}, [("%C3", "b"), ("#tag", "%C3")]),
        ('source,target\n"# 1",b\n#,b\n', {}, [("# 1", "b"), ("#", "b")]),
        ('source\ttarget\n"Weird"_Al\tb\n"Heroes"\t"open\n', {}, [('"Weird"_Al', "b"), ('"Heroes"', '"open')]),
        ('source,target\n"a ""b""","c\nd"\n', {}, [('a "b"', "c\nd")]),
        ("New York,San Jose\nSan Jose,El Paso\n", {}, [("New York", "San Jose"), ("San Jose", "El Paso")]),
        ("http://a/x,y http://b/\n", {}, [("http://a/x,y", "http://b/")]),
        ("x,y\n", {}, [("x", "y")]),
        ("URL,Linked from\nhttp://t/,http://a/\n", {}, [("http://a/", "http://t/")]),
        (workbook(A=[[1234567890123456, "1234567890123456"]]), {}, [(1234567890123456,) * 2]),
        ("x,y\na,b\n", {"header": False}, [("x", "y"), ("a", "b")]),
        ("x,y\na,b\n", {"header": True}, [("a", "b")]),
        ("from,to\na,b\n", {"header": False}, [("from", "to"), ("a", "b")]),
        ("x,y,z\na,b,c\n", {"source": "Z", "target": "x"}, [("c", "a")]),
        ("1,2,3\n", {"source": 2, "target": 1, "weight": 3}, [(2, 1, 3.0)]),
        ("source,target,Weight\na,b,2\n", {}, [("a", "b", 2.0)]),
        ("source,target,weight\na,b,heavy\n", {"weight": "none"}, [("a", "b")]),
        ("source;target;weight\na;b;0,5\n", {}, [("a", "b", 0.5)]),
        ("n,page,text,link\n1,http://a/,x,http://b/\n", {}, [("http://a/", "http://b/")]),
        ("source,target\né,ü\n".encode("cp1252"), {"encoding": "cp1252"}, [("é", "ü")]),
        ("source\ttarget\r\né\tü\r\n".encode("utf-16"), {"encoding": "utf-16"}, [("é", "ü")]),
        ('{"source": "2020-01-01", "target": "007", "weight": 1}', {}, [("2020-01-01", "007", 1.0)]),
        (workbook(A=[[1, 2]], B=[[3, 4]]), {"sheet": "B"}, [(3, 4)]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_is_data_stays_data(rank, content, options, links):
    assert links_of(rank(content, **options)) == Counter(links)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\na,b\n", "line 1: .*--header or --no-header"),
        ("source,target,destination\na,b,c\n", "target could be .*--target"),
        ("u,v,w\n1,2,3\n", "--source and --target"),
        ("page,href,target,source\nhttp://a/,http://b/,_blank,nav\n", "--source and --target"),
        ("a,b;c\nd,e;f\n", "--separator"),
        ("source,target\na,b\n\nlonely\n", "line 4: the target is missing, in a link from 'lonely'"),
        ("7 8\n1,2\n2,3\n3,1\n", "line 1: the target is missing"),
        (
            "http://a/,http://b/?q=1,2\nhttp://b/,http://c/\nhttp://c/,http://a/\n",
            "line 1: the row has 3 fields, not 2",
        ),
        ('source,target,anchor\na,b,"two\nlines"\nb,,x\n', "line 4: the target is missing"),
        ('source,target\na,b\nb,"c\nc,d\n', "line 3: a quote opens"),
        ('source\ttarget\tanchor\na\tb\t"5\nb\tc\t7"\n', "line 2: .*--no-quotes"),
        ("source,target\na,b\n# b,c\n", "line 3: '# b' could start a comment"),
        ("source,target,weight\na,b,1\na,c,nan\n", "line 3: the weight 'nan' is not a finite"),
        ("source,target,weight\na,b,\n", "line 2: the weight is missing"),
        ("source;target;weight\na;b;2,5\na;c;1.250\n", "line 3: the weight '1.250' has either"),
        ("source,target\na,b\né,c\n".encode("cp1252"), "links.txt, line 3: .*--encoding"),
        (gzip.compress(CLEAN)[:-9], "damaged or cut short"),
        (zipped(a=CLEAN)[:-30], "cannot be read"),
        (b"PAR1\0\0\0", "cannot be read as Parquet"),
        ('{"source": "a", "target": "b"}\n\n{"source": "a", "tar\n', "line 3: this is not a JSON object"),
        ('{"source": "a", "target": "b"}\n{"source": "a"}\n', "line 2: the target is missing"),
        ('{\n  "source": "a"\n}', "not JSON Lines"),
        ('[{"source": "a", "target": "b"}, {"source": "b", "tar', "item 2: this is not valid JSON"),
        ('[{"source": "a", "target": "b"}, 7]', "item 2: this is not a JSON object"),
        (workbook(A=[[1, 2]], B=[[3, 4]]), "--sheet"),
        (workbook(A=[[], ["source", "target"], ["a", "b"], ["b"]]), "row 4: the target is missing"),
        ("", "holds no links"),
        ("Home   Blog\nBlog   About Us\nAbout Us   Home\n", "line 1: the row has 2 fields, not 3"),
        ('{"source": 1, "target": 2}\n' * 300 + '{"source": 1, "target": 3, "weight": 5}', "line 301: it has a weight"),
        (workbook(A=[["source", "target"], ["a", "b"], ["=B2", "=A2"]]), "formulas with no saved values"),
        ("# nothing\n", "holds no links"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_refusals(rank, content, message):
    with pytest.raises(InputError, match=message):
        rank(content)


@pytest.mark.parametrize(
    ("content", "note"),
    [("source,target\n1,2\n2,3\n3,x\n", "'x' is a page too"), ("source,target,count\na,b,2\n", "'count' is ignored")],
)
def test_likely_surprises_get_a_note(rank, content, note):
    assert note in rank(content).summary["notes"][-1]


def test_a_parquet_dataset_with_its_side_files(here):
    frame = pd.DataFrame({"month": [1, 2], "src": pd.Categorical(["a", "b"]), "dst": ["b", "c"]})
    frame.to_parquet("dump", partition_cols=["month"])
    for name in "_SUCCESS", ".part.crc", "part.md5", "SHA256SUMS":
        Path("dump", name).write_text("1 2")
    assert links_of(crawlrank.run("dump", out="out")) == WORDS
    assert links_of(crawlrank.run(["dump/*/*.parquet", "dump/month=1"], out="out")) == WORDS


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (["source,target,weight\n1,2,5\n", "2,3,7\n"], "give --source 1 --target 2 --weight 3"),
        (["u,v\n1,2\n", "v,u\n3,2\n"], "differ from those of"),
        (["source,target\n1,2\n", "id,boss\n1,40\n"], "may not be a link"),
        (["u,v\n1,2\n2,3\n", "u,v\n", ""], None),
    ],
)
def test_parts_must_agree(here, parts, message):
    for index, part in enumerate(parts):
        Path(f"part-{index}").write_text(part)
    if message is None:
        assert links_of(crawlrank.run("part-*", out="out")) == NUMBERS
    else:
        with pytest.raises(InputError, match=message):
            crawlrank.run("part-*", out="out")


def test_standard_input_is_read_afresh_each_time(here):
    for text, links in (CLEAN.decode(), WORDS), ("1 2\n2 3\n", NUMBERS):
        assert command("run", "-", "--out", "out", input=text).returncode == 0
        assert links_of(crawlrank.open_run("out")) == links


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("anchor", ["plain", '"two\r\n1,2,lines"'])
def test_small_pieces_keep_every_link_and_line_number(rank, monkeypatch, pack, anchor):
    monkeypatch.setattr(lines, "CHUNK", 101)
    text = "source,target,anchor\r\n" + "".join(f"{page},{page + 1},{anchor}\r\n" for page in range(300))
    assert links_of(rank(pack(text.encode()))) == Counter((page, page + 1) for page in range(300))
    with pytest.raises(InputError, match=f"line {len(text.splitlines()) + 1}: "):
        rank(pack(f"{text}5,,x\r\n{text}6\r\n".encode()))


def test_skipped_rows_are_counted_and_listed(rank, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK", 20)
    run = rank(b"source,target,weight\na,b,1\nlonely\nb,c,-1\n\xe9,c,1\nb,c,1\n", bad_rows="skip")
    assert links_of(run) == Counter([("a", "b", 1.0), ("b", "c", 1.0)])
    assert run.summary["rows"] == {"read": 5, "used": 2, "left_out": {"bad_row": 3}}
    listed = [json.loads(line) for line in Path("out/bad_rows.jsonl").read_text().splitlines()]
    assert [(row["file"], row["line"], row["text"]) for row in listed] == [
        ("links.txt", 3, "lonely"),
        ("links.txt", 4, "b,c,-1"),
        ("links.txt", 5, "\\xe9,c,1"),
    ]
    rank(CLEAN)
    assert not Path("out/bad_rows.jsonl").exists()


def test_skipping_keeps_the_whole_rows_of_a_file_that_is_cut_short(rank):
    run = rank(
        gzip.compress("".join(f"{page}\t{page + 1}\n" for page in range(50_000)).encode())[:100_000], bad_rows="skip"
    )
    assert run.summary["rows"]["left_out"] == {"bad_row": 1}
    assert links_of(run) == Counter((page, page + 1) for page in range(run.summary["links"]))
    assert run.summary["links"] > 10_000


@pytest.mark.parametrize("start", [b"", b"1\t2\n" * 500])
@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
def test_a_line_past_the_limit_is_refused(rank, start, pack):
    with pytest.raises(InputError, match=f"line {len(start.splitlines()) + 1}: .*32 MiB"):
        rank(pack(start + b"x" * (70 << 20) + b"\ty\n"), bad_rows="skip")


def test_a_bomb_is_refused(rank):
    with pytest.raises(InputError, match="expands more than 500 times"):
        rank(pa.compress((b"1\t2\t" + b"x" * 4000 + b"\n") * 8000, "zstd", asbytes=True) * 1000, weight="none")


def test_a_sheet_with_a_far_cell_is_refused(rank):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save("far.xlsx")
    with pytest.raises(InputError, match="limit for a workbook"):
        rank(Path("far.xlsx").read_bytes())


@pytest.mark.parametrize(
    "text, links",
    [
        ("0,1\nhttp://a/,http://b/\n", [("http://a/", "http://b/")]),
        ("0,1,2\nhttp://a/,http://b/,7\n", [("http://a/", "http://b/")]),
        ("0,1\n2,3\n", [(0, 1), (2, 3)]),
        ("0,1\nx,y\n1,x\n", [("0", "1"), ("x", "y"), ("1", "x")]),
    ],
)
def test_the_numbers_that_pandas_gives_unnamed_columns(rank, text, links):
    assert links_of(rank(text)) == Counter(links)


def test_those_numbers_above_words_could_be_either(rank):
    with pytest.raises(InputError, match="could be a header or a link"):
        rank("0,1\na,b\nb,c\n")
