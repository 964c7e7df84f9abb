import json
import os
import re
import shutil
import subprocess
import warnings
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.execution.plots import plots
from kdplan.execution.result import Candidate, HeldOut

from .pages import images

# Each report is opened in a frame as narrow as a phone, and asked what it became.
PROBE = """<!DOCTYPE html><meta charset="utf-8">{frames}<pre></pre><script>
onload = () => document.querySelector("pre").textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({{contentDocument: page}}) => {{
    const all = selector => [...page.querySelectorAll(selector)];
    return {{
      title: page.title,
      text: page.body.innerText,
      tags: [...new Set(all("*").map(element => element.localName))],
      images: all("img").map(image => [image.alt, image.naturalWidth > 0]),
      fetched: page.defaultView.performance.getEntriesByType("resource").length,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      spilled: all(".box").filter(box => [...box.querySelectorAll("text")].some(
        text => text.getBBox().width > box.querySelector("rect").getBBox().width)).length,
    }};
  }}));
</script>"""
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-background-networking", "--disable-sync"),
    *("--disable-component-update", "--no-first-run", "--allow-file-access-from-files"),
]


@pytest.fixture(scope="module")
def awkward_results(awkward):
    target = awkward.columns[-1]
    model = kdplan.run(awkward, "Classifier", target=target, folds=2, max_evaluations=1)
    failed = Candidate(model.workflow, {}, 0.1, error="<script>1</script> broke")
    model = replace(model, notes=("<b>note</b>",), candidates=(*model.candidates, failed))
    return model, kdplan.run(awkward, "SubgroupSet", target=target)


@pytest.fixture(scope="module")
def pages(saved, awkward_results, tmp_path_factory):
    """What chromium makes of the ordinary report and of the two awkward ones."""
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    folder = tmp_path_factory.mktemp("pages")
    shutil.copy(saved / "report.html", folder / "0.html")
    for i, result in enumerate(awkward_results, 1):
        (folder / f"{i}.html").write_text(result.to_html(), encoding="utf-8")
    frames = "".join(f'<iframe width="390" src="{i}.html"></iframe>' for i in range(3))
    (folder / "probe.html").write_text(PROBE.format(frames=frames))
    command = [chromium, "--dump-dom", *FLAGS, *["--no-sandbox"] * (os.geteuid() == 0)]
    command += [f"--user-data-dir={folder / 'profile'}", (folder / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))


def test_the_page_shows_scores_candidates_notes_times_and_plots(pages, classified):
    page = pages[0]
    scores = (f"{each['log_loss']:.3f}" for each in (classified.scores, classified.baseline))
    assert "\t".join(["log_loss", *scores]) in page["text"]
    for words in ("chosen", *classified.notes, classified.workflow.steps[-1].algorithm):
        assert words in page["text"]
    assert page["images"] == [
        ["Confusion matrix", True],
        ["ROC curve", True],
        ["Calibration", True],
    ]
    drawing = re.search("<svg.*</svg>", classified.to_html(), re.DOTALL)[0]
    assert len(re.findall(r"\d m?s</text>", drawing)) == len(classified.abstract.steps)


def test_pages_need_no_other_file_and_fit_a_phone(pages):
    assert [(page["fetched"], page["overflow"], page["spilled"]) for page in pages] == [
        (0, 0, 0)
    ] * 3


def test_names_and_values_stay_text_in_the_browser(pages, awkward_results):
    _, model, subgroups = pages
    assert "<b>note</b>" in model["text"]
    assert "<script>1</script> broke" in model["text"]
    assert awkward_results[1].output["rule"][0] in subgroups["text"]
    for page in (model, subgroups):
        assert "target <i>y</i>'" in page["title"]
        assert not {"script", "b", "i"} & set(page["tags"])
        assert page["images"]
        assert all(shown for _, shown in page["images"])


@pytest.mark.parametrize(
    ("goal", "target", "titles"),
    [
        ("Regressor", "monthly_fee", ["Predicted against actual", "Errors"]),
        ("Clustering", None, ["Rows in each group"]),
    ],
)
def test_plots_suit_the_goal(few, goal, target, titles):
    result = kdplan.run(few, goal, target=target, folds=2, max_evaluations=1)
    assert [plot.title for plot in plots(result)] == titles


def test_the_confusion_matrix_counts_held_out_rows(classified):
    from sklearn.metrics import confusion_matrix

    expected = confusion_matrix(classified.held_out.truth, classified.held_out.predicted)
    drawn = re.findall(r">(\d+)</text>", plots(classified)[0].svg)
    assert list(map(int, drawn)) == expected.ravel().tolist()


def test_a_notebook_gets_nothing_that_a_sanitiser_strips(classified):
    fragment = classified._repr_html_()
    assert not re.search("<(html|style|script|svg)", fragment)
    *drawn, workflow = images(fragment)
    assert len(drawn) == 3 and classified.workflow.steps[-1].algorithm in workflow


def test_long_labels_in_any_script_leave_room_for_the_plot(classified):
    rules = pd.DataFrame({"rule": ["年齢 " * 60, "W" * 300], "share": 0.5, "overall_share": 0.2})
    names = np.array([f"{i}{'年' * 30}" for i in range(12)])
    truth = np.tile(names, 5)
    held = HeldOut(np.arange(60), truth, truth, np.tile(np.eye(12), (5, 1)), names)
    with warnings.catch_warnings(action="error"):  # matplotlib warns when axes collapse.
        drawn = plots(replace(classified, outputs=(rules,), held_out=held))
    assert len(drawn) == 4 and "6 of 12 classes" in drawn[1].svg


def test_finding_nothing_is_said(few):
    result = kdplan.run(kdplan.read(few, target="region"), "SubgroupSet")
    assert result.output.empty
    assert "SubgroupSet (none found)" in repr(result)
    assert "None found" in result.to_html()
