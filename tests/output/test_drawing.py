import os
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from PIL import Image
from pygraphviz import AGraph

from kdplan import StorageError
from kdplan.workflow.dag import GIVEN, Source, assemble
from kdplan.workflow.drawing import draw, to_dot, to_html, to_html_table, to_svg
from kdplan.workflow.graph import to_networkx
from kdplan.workflow.text import list_to_text, to_data, to_text

from .handmade import branching, chain, described, step
from .pages import images

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = ["<b>&amp;</b>", '"; x -> y', "\\N \\", "$x^{$", "größe 年齢", "<table>"]


def boxes(svg):
    """Each box's lines, with its rectangle."""
    groups = ElementTree.fromstring(svg).findall(f"{SVG}g[@class='box']")
    return [([text.text for text in g.iter(f"{SVG}text")], g.find(f"{SVG}rect")) for g in groups]


def bounds(rect):
    x, y, width, height = (float(rect.get(name)) for name in ("x", "y", "width", "height"))
    return x, y, x + width, y + height


def luminance(colour):
    parts = np.array([int(colour[i : i + 2], 16) for i in (1, 3, 5)]) / 255
    linear = np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def contrast(one, other):
    dark, light = sorted([luminance(one), luminance(other)])
    return (light + 0.05) / (dark + 0.05)


def test_a_plan_shows_marks_and_changed_facets():
    assert [lines for lines, _ in boxes(to_svg(chain()))] == [
        ["INPUT", "Table", "categories: Absent, size: Small", "targetKind: Classes"],
        ["Imputer"],
        ["Table", "gaps: Complete"],
        ["Learner"],
        ["GOAL", "Classifier"],
    ]


def test_a_concrete_workflow_shows_parameters_and_times_in_place_of_facets():
    assert [lines for lines, _ in boxes(to_svg(chain(C=0.5), [0.01, 2.0]))] == [
        ["INPUT", "Table"],
        ["Imputer", "10 ms"],
        ["Learner", "C=0.5", "2.0 s"],
        ["GOAL", "Classifier"],
    ]


def test_each_member_of_an_average_shows_its_own_weight():
    model = [described("Classifier")]
    members = [step(name, [Source(GIVEN)], model, C=1) for name in "AB"]
    average = step("WeightedAverage", [Source(1), Source(0)], model, weights="0.75 0.25")
    workflow = assemble([described("Table")], [*members, average], [Source(2)], 3)
    assert [lines for lines, _ in boxes(to_svg(workflow))][1:-1] == [
        ["B", "C=1", "weight 75%"],
        ["A", "C=1", "weight 25%"],
        ["WeightedAverage"],
    ]


def test_inputs_steps_knowledge_and_goals_have_four_looks():
    assert len({rect.get("fill") for _, rect in boxes(to_svg(chain()))}) == 4


def test_roles_and_unused_inputs_are_named():
    headings = {lines[0] for lines, _ in boxes(to_svg(branching()))}
    assert {"background", "examples", "left", "right", "INPUT 3, UNUSED", "GOAL 2"} <= headings
    assert "input" not in headings


def test_arrows_point_down_and_boxes_do_not_overlap():
    svg = to_svg(branching())
    arrows = ElementTree.fromstring(svg).findall(f"{SVG}g[@class='arrow']")
    assert len(arrows) == 13
    for path, head in arrows:
        start, tip = path.get("d").split()[0], head.get("points").split()[0]
        assert float(start.split(",")[1]) < float(tip.split(",")[1])
    for a, b in combinations([bounds(rect) for _, rect in boxes(svg)], 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_contrast_meets_wcag_on_light_and_dark_pages():
    root = ElementTree.fromstring(to_svg(branching()))
    for box in root.findall(f"{SVG}g[@class='box']"):
        assert contrast(box.find(f"{SVG}rect").get("fill"), box[-1].get("fill")) >= 4.5
    stroke = root.find(f"{SVG}g[@class='arrow']").get("stroke")
    assert min(contrast(stroke, "#ffffff"), contrast(stroke, "#1e1e1e")) >= 3


def test_a_table_of_drawings_stops_at_its_limit():
    page = to_html_table(iter(branching, None), limit=3)
    assert [len(boxes(svg)) > 5 for svg in images(page)] == [True] * 3
    assert "Only the first 3 are shown." in page


@pytest.mark.parametrize("name", AWKWARD)
def test_names_stay_text_in_every_format(name, tmp_path):
    steps = [step(name, [Source(GIVEN)], [described("Model")])]
    workflow = assemble([described("Table")], steps, [Source(0)], 1)
    assert boxes(to_svg(workflow))[1][0] == [name]
    by_graphviz = AGraph(string=to_dot(workflow)).draw(format="svg", prog="dot")
    assert name in [text.text for text in ElementTree.fromstring(by_graphviz).iter(f"{SVG}text")]
    if "年" not in name:
        draw(workflow, tmp_path / "w.png")
        assert Image.open(tmp_path / "w.png").format == "PNG"


def test_control_characters_are_spelled_out():
    workflow = assemble([described("A\x1b[2J\x00")], [], [Source(GIVEN)], 0)
    assert boxes(to_svg(workflow))[0][0] == ["INPUT, GOAL", r"A\x1b[2J\x00"]
    assert r"A\x1b[2J\x00 [goal]" in to_text(workflow)


def test_png_has_text_on_a_machine_without_fonts(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    code = (
        "import handmade, sys, kdplan.workflow.drawing as d; d.draw(handmade.chain(), sys.argv[1])"
    )
    env = {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf"), "PYTHONPATH": os.path.dirname(__file__)}
    subprocess.run(
        [sys.executable, "-c", code, tmp_path / "bare.png"], env=os.environ | env, check=True
    )
    draw(chain(), tmp_path / "here.png")
    bare, here = (Image.open(tmp_path / f"{name}.png").convert("L") for name in ("bare", "here"))
    assert np.array_equal(bare, here)
    left, top, right, bottom = bounds(boxes(to_svg(chain()))[1][1])
    inside = np.array(bare.crop((2 * left + 6, 2 * top + 6, 2 * right - 6, 2 * bottom - 6)))
    assert 0.05 < (inside > 240).mean() < 0.5  # White letters on the step's dark fill.


def test_a_file_that_cannot_be_drawn_names_the_cause(tmp_path):
    with pytest.raises(StorageError, match=r"\.svg, \.png or \.dot"):
        draw(chain(), tmp_path / "w.jpg")
    (tmp_path / "w.svg").mkdir()
    with pytest.raises(StorageError, match="Is a directory"):
        draw(chain(), tmp_path / "w.svg")


def test_without_graphviz_a_page_shows_the_text_and_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    page = ElementTree.fromstring(to_html(chain()))
    assert page.find("pre").text.strip() == to_text(chain())
    assert "apt-get install" in page.find("p").text
    assert "Imputer, Learner" in to_html_table([chain()])
    with pytest.raises(StorageError, match="apt-get install"):
        draw(chain(), tmp_path / "w.svg")


def test_text_shows_wiring_cost_and_unused_inputs():
    assert " ".join(to_text(branching()).split()) == (
        "Workflow of 5 steps, cost 7 "
        "in1 given -> Dataset (format: CSV) "
        "in2 given -> Ontology "
        "in3 given -> Spare [unused] "
        "s1.1 Split(in1) -> Facts "
        "s1.2 -> Examples "
        "s2 Modes(in2) -> Bias (format: Prolog) "
        "s3 RuleLearner(background=s1.1, examples=s1.2, s2) "
        "-> MiningResult and contains only Rule [goal 1] "
        "s4 Compare(left=s1.2, right=s1.2) -> Evaluation [goal 2] "
        "s5 Viewer(s3) -> nothing"
    )
    data = to_data(branching())
    assert (data["goals"], data["unused_inputs"]) == (["s3", "s4"], ["in3"])


def test_a_long_list_of_workflows_is_short_as_text():
    lines = list_to_text([chain()] * 1000).splitlines()
    assert lines[:2] == ["1,000 workflows", "   0  cost 2: Imputer, Learner"] and len(lines) == 22


def test_text_imports_nothing_slow():
    code = "import sys, kdplan.workflow.text; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "networkx", "pygraphviz", "rdflib"} & set(loaded)


def test_graph_has_one_edge_for_each_wire():
    graph = to_networkx(branching())
    assert nx.is_directed_acyclic_graph(graph)
    assert graph.number_of_edges() == 10
    twice = graph["step0"]["step3"]
    assert [(edge["role"], edge["output"]) for edge in twice.values()] == [
        ("left", 1),
        ("right", 1),
    ]
    assert list(nx.isolates(graph)) == ["input2"]
