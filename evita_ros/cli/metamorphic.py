"""The command for metamorphic tests."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evita_ros.cli.gate import GATE_FAILED, FailOn, JunitFile
from evita_ros.cli.options import JsonFlag, TrustFlag, consent_to
from evita_ros.errors import SetupError

if TYPE_CHECKING:
    from evita_ros.metamorphic.results import Summary


def metamorphic(
    context: typer.Context,
    source: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT",
            help="A picture, video, bag or scan, a folder of them, or a campaign's folder.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="DIR", help="A new folder, or an earlier run's to run it again."),
    ],
    suite: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The ODD, transformations and relations."),
    ] = None,
    subject: Annotated[
        str | None,
        typer.Option(
            "--subject",
            metavar="SUBJECT",
            help="file.py:function, package.module:function, a Hugging Face detector, lanes, "
            "clusters, radar_speed, early_fusion or late_fusion. For a campaign, a planner.",
        ),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            "--subject-timeout",
            metavar="SECONDS",
            min=0.01,
            help="Your subject may take this long for one frame; by default 10.",
        ),
    ] = None,
    debug: Annotated[
        bool,
        typer.Option("--debug", help="Run your subject in this process, with no deadline."),
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives other cases.")] = 0,
    every: Annotated[
        int,
        typer.Option(metavar="N", min=1, help="Test every Nth window of a stream, or scenario."),
    ] = 1,
    topics: Annotated[
        list[str] | None,
        typer.Option("--topic", metavar="TOPIC", help="Of a bag, only this. May be repeated."),
    ] = None,
    max_skew: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            help="A fused subject's frames may be this far from the LiDAR's; by default 0.05.",
        ),
    ] = None,
    baselines: Annotated[
        list[Path] | None,
        typer.Option(
            "--baseline",
            metavar="DIR",
            help="An earlier run: use its cases, and count what is new. May be repeated.",
        ),
    ] = None,
    fail_on: Annotated[
        FailOn | None,
        typer.Option(help="Exit with 1 for a violation that the baseline lacks, or for any."),
    ] = None,
    junit: JunitFile = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Change inputs in ways whose effect is known, and check a perception's or planner's output.

    Ctrl-C stops it and reports what is finished.

    Example: evita metamorphic pictures/ --subject facebook/detr-resnet-50 --out detr
    """
    from evita_ros.cli.metamorphic_screen import print_run
    from evita_ros.cli.progress import counter
    from evita_ros.files.junit import copy_junit
    from evita_ros.interrupts import stop_on_signal
    from evita_ros.metamorphic.folder import JUNIT_FILE
    from evita_ros.metamorphic.run import Request, run_suite

    request = Request(
        input=source,
        out=out,
        suite=suite,
        subject=subject,
        seed=seed,
        every=every,
        topics=tuple(topics or ()),
        baselines=tuple(baselines or ()),
        timeout=timeout,
        debug=debug,
        max_skew=max_skew,
    )
    consent_to(context, {"planner": subject}, trust=trust)
    with stop_on_signal() as stop, counter("done") as progress:
        summary = run_suite(request, progress, stop)
    print_run(summary, request.out, as_json=as_json)
    if junit:
        copy_junit(out / JUNIT_FILE, junit)
    if fail_on:
        _gate(summary, fail_on)


def _gate(summary: "Summary", fail_on: FailOn) -> None:
    is_excusing = fail_on == FailOn.NEW and summary.new_violations is not None
    if summary.blind or (summary.new_violations if is_excusing else summary.violations):
        raise typer.Exit(GATE_FAILED)
    if doubt := _doubt(summary):
        raise SetupError(f"the gate cannot pass: {doubt}")


def _doubt(summary: "Summary") -> str:
    changes = [its for name, its in summary.by_transformation.items() if name != "identity"]
    if summary.state != "finished":
        return "the run was stopped"
    if summary.omissions.keys() & {"error", "unreadable"}:
        return "a source was unreadable, or was left out after an error"
    if not summary.sources or summary.untestable_sources >= summary.sources:
        return f"only {summary.sources:,} of the sources could be tested"
    if 2 * summary.inconclusive >= summary.cases:
        return f"{summary.inconclusive:,} of {summary.cases:,} cases were inconclusive"
    if changes and not any(its.cases > its.inconclusive for its in changes):
        return "nothing but the identity was judged"
    if summary.unproven:
        return f"no {' or '.join(summary.unproven)} control passed"
    return ""
