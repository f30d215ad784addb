"""The `itemix` command. Libraries are imported only when a command needs them, so that --help is fast."""

import argparse
import csv
import gc
import io
import json
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from itemix.errors import InputError, NotIdentifiedError
from itemix.io.surrogates import decode_surrogates

EXIT_BAD_INPUT = 2  # as argparse exits
EXIT_INTERRUPTED = 128 + signal.SIGINT  # as a shell reports it
PATH_ARGUMENTS = ("file", "model", "out")  # these return to the operating system exactly as it gave them


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line.

    Parameters
    ----------
    arguments : sequence of str, optional
        By default, those of the process.

    Returns
    -------
    int
        The exit code: 0 on success, and 2 for bad input.
    """
    _configure_streams()
    try:
        return _run_command(sys.argv[1:] if arguments is None else arguments)
    except (InputError, NotIdentifiedError, MemoryError) as error:
        reason = "The table does not fit in memory." if isinstance(error, MemoryError) else error
        _write_stream(sys.stderr, f"itemix: {reason}\n")
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    finally:
        for stream in (sys.stdout, sys.stderr):
            _write_stream(stream, "")  # flushes what argparse and logging wrote


def _configure_streams() -> None:
    """Let standard output and error take any text. Under an ASCII locale they write UTF-8."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8" if stream.encoding == "ascii" else stream.encoding
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _write_stream(stream: Any, text: str) -> None:
    """Write `text` to `stream` and flush it. If the reader has closed the pipe, discard the output."""
    try:
        print(decode_surrogates(text), end="", file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or the flush at exit fails again


def _run_command(arguments: Sequence[str]) -> int:
    """Parse `arguments`, run the subcommand and return its exit code."""
    parser = build_parser()
    namespace, extra_arguments = parser.parse_known_args(_attach_missing_codes(arguments))
    options = {
        name: value if name in PATH_ARGUMENTS else _decode_option(value)
        for name, value in vars(namespace).items()
        if value is not None
    }
    command = options.pop("command")
    if command == "reproduce":
        return _run_snakemake(extra_arguments)
    if extra_arguments:
        parser.error(f"unrecognized arguments: {' '.join(extra_arguments)}")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("itemix").setLevel(logging.WARNING if options.pop("quiet") else logging.INFO)
    input_path = options.pop("file")
    output_path = Path(options.pop("out"))
    if command == "predict":
        message = _run_prediction(options.pop("model"), input_path, output_path, options)
    else:
        message = _run_study(command, input_path, output_path, options)
    _write_stream(sys.stdout, message + "\n")
    return 0


def _attach_missing_codes(arguments: Sequence[str]) -> list[str]:
    """Return `arguments` with --missing joined to its value, which argparse would take for an option."""
    joined = list(arguments)
    while "--missing" in joined[:-1]:
        index = joined.index("--missing")
        joined[index : index + 2] = ["=".join(joined[index : index + 2])]
    return joined


def _decode_option(value: Any) -> Any:
    """Return `value` with any text that the locale could not decode read as UTF-8."""
    if isinstance(value, list):
        return [_decode_option(item) for item in value]
    return decode_surrogates(value) if isinstance(value, str) else value


def _run_prediction(model_path: str, input_path: str, output_path: Path, options: dict[str, Any]) -> str:
    """Write the predictions for `input_path` to `output_path`, and return the message to print."""
    from itemix.analysis.output import check_predictions_path, write_predictions
    from itemix.analysis.saved import load

    gc.freeze()  # the imported modules are permanent, so the collector need not traverse them
    model = load(model_path)
    check_predictions_path(output_path, input_path)
    predictions = model.predict(input_path, **options)
    check_predictions_path(output_path, input_path)  # it may have been edited meanwhile
    write_predictions(output_path, predictions)
    return f"Wrote {len(predictions):,} rows to {output_path}."


def _run_study(command: str, input_path: str, output_directory: Path, options: dict[str, Any]) -> str:
    """Run `analyze` or `hidden`, and return the message to print. `output_directory` is checked first."""
    from itemix.analysis.analysis import analyze
    from itemix.analysis.hidden import analyze_hidden, get_analysis_name
    from itemix.analysis.output import check_output_directory, make_run_key
    from itemix.analysis.table import get_source_name

    gc.freeze()
    name, run_analysis = (
        ("analyze", analyze) if command == "analyze" else (get_analysis_name(options), analyze_hidden)
    )
    check_output_directory(output_directory, make_run_key(name, get_source_name(input_path), options))
    study = run_analysis(input_path, **options)
    logging.getLogger("itemix").info("Writing the results")
    study.save(output_directory)
    return f"{study}\nThe report is {output_directory / 'report.html'}."


def _run_snakemake(arguments: list[str]) -> int:
    """Run the workflow with `arguments`. A wheel bundles it; an editable install uses the checkout's."""
    package = Path(str(files("itemix")))
    project_root = package / "bundle" if (package / "bundle").is_dir() else package.parents[1]
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", str(project_root / "Snakefile")]
    with subprocess.Popen(command) as snakemake:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Snakemake receives it too, and cleans up
        signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
        return snakemake.wait()


def _parse_list(text: str) -> list[str]:
    """Split `text` at commas. An item that holds a comma is in double quotes."""
    return [item.strip() for row in csv.reader([text], skipinitialspace=True) for item in row if item.strip()]


def _parse_classes(text: str) -> Any:
    """Return `text` as a matrix if it is JSON, and else as the name of a coupling."""
    return json.loads(text) if text.lstrip().startswith("[") else text


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of every subcommand."""
    parser = argparse.ArgumentParser(
        prog="itemix", description="Who benefits from a treatment, and how sure can we be?"
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, purpose: str, **options: Any) -> argparse.ArgumentParser:
        description = purpose.capitalize() + "."
        return subparsers.add_parser(
            name, help=purpose, description=description, allow_abbrev=False, **options
        )

    _add_analyze_arguments(add_command("analyze", "estimate average and individual treatment effects"))
    predict_parser = add_command("predict", "score new rows with a saved model")
    predict_parser.add_argument("model", help="a model.json from `itemix analyze`")
    _add_file_arguments(predict_parser, "FILE", "the CSV file to write")
    _add_hidden_arguments(
        add_command("hidden", "estimate an effect when the treatment, or its take-up, was not recorded")
    )
    add_command(
        "reproduce",
        "rebuild both papers in results/ under the current directory",
        usage="itemix reproduce [TARGET ...] --cores N [any other snakemake option]",
    )
    return parser


def _add_analyze_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `itemix analyze` to `parser`."""
    _add_file_arguments(
        parser, "DIR", "directory for summary.json, individuals.csv, model.json and report.html"
    )
    _add_role_arguments(parser)
    add_argument = parser.add_argument
    add_argument("--treatment", required=True, metavar="COLUMN", help="the column with the two arms")
    add_argument(
        "--measurements", type=_parse_list, metavar="A,B,C", help="three or more indicators of latent factors"
    )
    add_argument(
        "--target",
        choices=["all", "treated", "overlap", "common_support"],
        help="the population that the average effect covers (default: all, if positivity holds)",
    )
    add_argument("--strata", metavar="COLUMN", help="the blocks of the randomisation")
    add_argument("--higher-is-better", action="store_true", help="count a rise in the outcome as benefit")
    add_argument("--lower-is-better", action="store_true", help="count a fall in the outcome as benefit")
    add_argument("--cost", metavar="NUMBER", help="what treating one person costs, on the outcome's scale")
    add_argument("--budget", metavar="SHARE", help="the largest share of people that can be treated")
    add_argument(
        "--observed", metavar="COLUMN", help="for a time to event: 1 if observed, 0 if right-censored"
    )
    add_argument(
        "--horizon", metavar="TIME", help="with --observed, the limit of the restricted mean survival time"
    )
    add_argument(
        "--selection", choices=["measurements", "factor"], help="what the assignment could depend on"
    )
    add_argument(
        "--threshold", metavar="NUMBER", help="the minimum improvement that is a benefit (default 0)"
    )
    add_argument("--propensity", metavar="P", help="the known propensity score: a number or a column")
    add_argument("--rho", metavar="NUMBER", help="the assumed residual correlation of the potential outcomes")
    add_argument(
        "--classes",
        type=_parse_classes,
        metavar="COUPLING",
        help="couple the arms' classes: independent, matched or a table like [[1,0],[0,1]]",
    )
    add_argument(
        "--baselines", action=argparse.BooleanOptionalAction, help="add the causal forest and BART (slow)"
    )
    add_argument("--seed", metavar="N", help="for the folds and the baselines (default 0)")


def _add_hidden_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `itemix hidden` to `parser`."""
    _add_file_arguments(parser, "DIR", "directory for summary.json and report.html")
    _add_role_arguments(parser)
    parser.add_argument(
        "--true-status", metavar="COLUMN", help="the true treatment or take-up, used only as a check"
    )

    add_argument = parser.add_argument_group("when the treatment is hidden").add_argument
    add_argument(
        "--treated-share", metavar="P", help="the share treated, a column of propensity scores, or 'estimate'"
    )
    add_argument(
        "--sign",
        choices=["positive", "negative"],
        help="the effect's sign, which a constant share does not identify (default positive)",
    )
    add_argument(
        "--link",
        choices=["logit", "probit"],
        help="the link for the headline; both are reported (default logit)",
    )

    add_argument = parser.add_argument_group("when only take-up is hidden").add_argument
    add_argument("--assignment", metavar="COLUMN", help="the column with the two arms")
    add_argument(
        "--take-up",
        type=_parse_list,
        metavar="R0,R1",
        help="take-up rates among the unassigned and the assigned",
    )
    add_argument(
        "--took-up", metavar="LEVEL", help="the level of --true-status that means take-up, if not evident"
    )


def _add_file_arguments(parser: argparse.ArgumentParser, output_metavar: str, output_help: str) -> None:
    """Add the input file, the options that control how it is parsed, and --out to `parser`."""
    parser.add_argument(
        "file", help="a CSV, TSV, Excel, Parquet, Stata, SAS, SPSS or R file, or - for standard input"
    )
    parser.add_argument("--out", required=True, metavar=output_metavar, help=output_help)
    parser.add_argument("--quiet", action="store_true", help="show no progress")

    add_argument = parser.add_argument_group("where the file is ambiguous").add_argument
    add_argument("--sheet", metavar="NAME", help="the sheet of a workbook, or the data frame of an R file")
    add_argument("--separator", metavar="CHAR", help="the field separator: a character, 'tab' or 'space'")
    add_argument("--decimal", choices=[".", ","], metavar="CHAR", help="the decimal separator: . or ,")
    add_argument(
        "--missing",
        type=_parse_list,
        action="extend",
        metavar="CODE,...",
        help="codes that mean missing: -99, or age=-99 for one column",
    )
    add_argument("--encoding", metavar="NAME", help="for text other than UTF-8, UTF-16 or Windows-1252")


def _add_role_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that assign roles to columns to `parser`."""
    add_argument = parser.add_argument
    add_argument("--outcome", required=True, metavar="COLUMN", help="what the treatment may change")
    add_argument("--covariates", type=_parse_list, metavar="A,B", help="pre-treatment columns")
    add_argument(
        "--categorical", type=_parse_list, metavar="A,B", help="covariates whose numbers code categories"
    )
    add_argument("--treated", metavar="LEVEL", help="the level that means treated, where that is not evident")
    add_argument("--control", metavar="LEVEL", help="with --treated, selects two arms out of several")
    add_argument("--event", metavar="LEVEL", help="the level of a binary outcome that counts as 1")
    add_argument("--id", metavar="COLUMN", help="copied to each person's results")
    add_argument("--cluster", metavar="COLUMN", help="groups of rows that were sampled or assigned together")
    add_argument("--sample-weight", metavar="COLUMN", help="each row's weight")
    add_argument(
        "--keep-extremes", action="store_true", help="do not top-code a value that dominates its column"
    )
