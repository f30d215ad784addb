import re

import pandas as pd

from itemix.report import latex, tables
from itemix.report.graph import render_rule_graph
from itemix.report.pages import Exhibit, Point, Section, render_page

UNSAFE_TABLE = pd.DataFrame(
    {
        "=name": ["<script>x</script>", r"\input{a} & 5% $b_c$", "=1+1", "-1+1", "a|b"],
        "value": [-1.5, 0.25, None, -1e-9, 1315.0],
    }
)


def test_text_is_escaped_in_every_format():
    csv, tex, markdown = (
        tables.to_csv(UNSAFE_TABLE),
        latex.to_latex(UNSAFE_TABLE, "name", "Title", ""),
        tables.to_markdown(UNSAFE_TABLE),
    )
    assert csv.splitlines()[0] == "'=name,value"
    assert csv.splitlines()[3:5] == ["'=1+1,", "'-1+1,0.00"]
    assert r"\textbackslash{}input\{a\} \& 5\% \$b\_c\$" in tex
    assert r"\<script\>" in markdown
    assert r"a\|b" in markdown


def test_a_page_escapes_every_part():
    text = "<script>x</script>"
    page = render_page(
        text,
        [text],
        [text],
        [Section(text, [text, [Point(text, text, text)], Exhibit(text, text, UNSAFE_TABLE)])],
    )
    assert "<script>" not in page


def test_a_miss_is_marked_and_links_to_its_table():
    table = pd.DataFrame({"Item": ["Table 1", "Table 2"], "Verdict": ["consistent", "outside the range"]})
    page = render_page("", [], [], [Section("", [Exhibit("", table=table, links={"Table 2": "table_2"})])])
    (row,) = re.findall("<tr class=miss>.*?</tr>", page, re.S)
    assert '<a href="#table_2">Table 2</a>' in row
    assert r"\textbf{outside the range}" in latex.to_latex(table, "name", "", "")


def test_each_reference_table_fits_the_appendix_at_footnotesize_or_larger(project_root):
    for path in project_root.glob("results/reference/*.csv"):
        if path.stem not in ("replication", "exhibits"):  # these have no LaTeX version
            tex = latex.to_latex(pd.read_csv(path, dtype=str, keep_default_na=False), path.stem, "", "")
            assert re.search(r"\\begingroup\\(small|footnotesize)", tex)
            assert int(re.search(r"linewidth<(\d+)pt", tex)[1]) <= 455, path.name  # 160 mm


def test_the_rule_graph_omits_an_edge_that_a_path_implies():
    assert render_rule_graph({"a": [], "b": ["a"], "c": ["a", "b"]}, set()).count("<path") == 2


def test_numbers_share_the_fewest_decimals_that_show_them():
    assert tables.format_table(UNSAFE_TABLE).value.tolist() == ["-1.50", "0.25", "", "0.00", "1315"]
