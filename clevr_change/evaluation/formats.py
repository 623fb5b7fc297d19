"""Lays out an evaluation for a terminal, Markdown or LaTeX, escaping names from outside."""

import re

from clevr_change.evaluation.part_tables import part_tables
from clevr_change.evaluation.results import Evaluation
from clevr_change.evaluation.summary import opening_tables
from clevr_change.evaluation.tables import LEGEND, all_tables, remarks, warnings
from clevr_change.plumbing.terminal import table_text

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "`": r"\`{}",
    "±": r"$\pm$",
}


def terminal(evaluation: Evaluation) -> str:
    """Returns the summary, all tables and the remarks of an evaluation as plain text."""
    opening, tables = (
        [f"{table.title}\n{table_text(table.rows)}" for table in group]
        for group in (opening_tables(evaluation), all_tables(evaluation))
    )
    return "\n\n".join([*opening, *warnings(evaluation), *tables, "\n".join(remarks(evaluation))])


def markdown(evaluation: Evaluation) -> str:
    """Returns the summary, all tables and the remarks of an evaluation as Markdown."""

    def escaped(text: str) -> str:
        """Returns the text with Markdown's markup and automatic links escaped."""
        return re.sub(r"[\\`*_\[\]<>|#&~$@!]|:(?=//)|(?<=www)\.", r"\\\g<0>", text)

    blocks, opening = [], opening_tables(evaluation)
    for title, rows in (*opening, *all_tables(evaluation)):
        lines = [f"| {' | '.join(map(escaped, row))} |" for row in rows]
        lines.insert(1, "|---" + "|--:" * (len(rows[0]) - 1) + "|")
        blocks += [f"### {escaped(title)}", "\n".join(lines)]
    blocks[2 * len(opening) : 2 * len(opening)] = map(escaped, warnings(evaluation))
    return "\n\n".join([*blocks, *map(escaped, remarks(evaluation))]) + "\n"


def latex(evaluation: Evaluation) -> str:
    """Returns all tables of an evaluation as LaTeX that needs no package, remarks as comments."""

    def escaped(text: str) -> str:
        """Returns the text with LaTeX's special characters escaped."""
        return "".join(_LATEX.get(character, character) for character in text)

    blocks = ["\n".join(f"% {remark}" for remark in remarks(evaluation))]
    for title, rows in (*part_tables(evaluation.models), *all_tables(evaluation)):
        header, *body = (" & ".join(map(escaped, row)) + r" \\" for row in rows)
        lines = [
            r"\begin{table*}\centering\footnotesize",
            rf"\caption{{{escaped(' '.join([f'{title}.', LEGEND, *evaluation.notes]))}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\hline", header, r"\hline", *body, r"\hline"),
            r"\end{tabular}",
            r"\end{table*}",
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"
