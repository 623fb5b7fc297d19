"""Judges a whole answer. It is right if all its claims are true, and they cover what changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from clevr_change.captions.changes import ObservedChange
from clevr_change.captions.checking.comparing import Comparison, compare
from clevr_change.captions.checking.layout import Layout
from clevr_change.captions.checking.objects import meant_by
from clevr_change.captions.checking.singling import objects_meant
from clevr_change.captions.checking.swaps import halves_told
from clevr_change.captions.claims import UNSPECIFIED, JudgedClaim, Verdict
from clevr_change.captions.judge import Fault
from clevr_change.captions.reading.told import BEFORE, Denial, Reading, ToldChange
from clevr_change.core.changes import CONDITIONS

_RIGHT: Fault = "right", "The caption is true and unambiguous."
_NEAREST_MISS_FIRST = (
    "right",
    "incomplete",
    "wrong_value",
    "ambiguous_object",
    "wrong_object",
    "no_such_object",
    "wrong_type",
)


@dataclass(frozen=True)
class Account:
    """One distinct claim of an answer, compared with each real change."""

    told: ToldChange
    comparisons: tuple[Comparison, ...]
    """There is one for each change that has to be told, and then for each that is ignored."""
    about: int | None = None
    """The index of the change that it is taken to be about, or None if it is invented."""

    @property
    def comparison(self) -> Comparison | None:
        """The comparison with the change that it is about."""
        return None if self.about is None else self.comparisons[self.about]

    @property
    def hit(self) -> bool:
        """Whether it tells its change truly and in full."""
        return self.comparison is not None and not self.comparison.fault


class Judgement:
    """An answer's claims, paired off with the real changes. Scores and rewards are read from it."""

    def __init__(
        self,
        reading: Reading,
        layout: Layout,
        to_tell: Sequence[ObservedChange],
        ignored: Sequence[ObservedChange],
        implied: frozenset[str],
    ) -> None:
        """Judges a reading. `implied` are the attributes whose new value goes without saying."""
        self.reading, self.to_tell, self.ignored = reading, to_tell, ignored
        self._layout, self._implied, self._changes = layout, implied, (*to_tell, *ignored)
        wanted = {change.type for change in to_tell}
        told = [each for each in reading.changes if not each.aside or each.type in wanted]
        accounts = self._with_replacements_joined(list(map(self._account, told)))
        self.accounts = self._paired_off(self._with_swaps_joined(accounts))

    @cached_property
    def verdict(self) -> Verdict:
        """The public verdict, with each claim as it was understood."""
        reason, explanation = next(self._faults(), _RIGHT)
        about = {account.about for account in self.accounts}
        return Verdict(
            reason=reason,
            explanation=explanation,
            claim=self.reading.claim(tuple(account.told for account in self.accounts)),
            claims=tuple(map(self._judged, self.accounts)),
            missed=tuple(str(change) for k, change in enumerate(self.to_tell) if k not in about),
            unread=self.reading.unread,
        )

    @cached_property
    def contradiction(self) -> str | None:
        """The words that deny a change which the answer also tells, or None."""
        for denial in self.reading.denials:
            for account in self.accounts:
                told = account.told
                if not _denies_type(denial, told):
                    continue
                if denial.object is None:
                    return denial.words
                denied = meant_by(denial.object, BEFORE, self._layout).likeliest
                meant = [objects_meant(told, self._layout).likeliest]
                if told.partner:
                    meant.append(meant_by(told.partner, BEFORE, self._layout).likeliest)
                if len(denied) == 1 and denied in meant and told.type != "add":
                    return denial.words
        return None

    def _account(self, told: ToldChange) -> Account:
        """Compares a told change with each real one. "Two cubes moved" needs two that it fits."""
        meant = objects_meant(told, self._layout)
        rows = [compare(told, meant, each, self._layout, self._implied) for each in self._changes]
        if sum(row.true for row in rows) < told.count > 1:
            fault: Fault = "wrong_object", f"Fewer than {told.count} objects changed in that way."
            rows = [row._replace(object_fault=fault) for row in rows]
        return Account(told, tuple(rows))

    def _with_replacements_joined(self, accounts: list[Account]) -> list[Account]:
        """Makes one claim of a drop and an add that tell the two halves of one replacement."""
        for k, change in enumerate(self._changes):
            if change.type != "replace":
                continue
            drop, add = (
                next((a for a in accounts if a.told.type == t and _names(a.comparisons[k])), None)
                for t in ("drop", "add")
            )
            if drop and add:
                words = " … ".join(dict.fromkeys([drop.told.words, add.told.words]))
                told = replace(
                    drop.told, type="replace", words=words, new=add.told.object.attributes
                )
                rows = list(self._account(told).comparisons)
                rows[k] = Comparison(None, None, None)
                accounts = [Account(told, tuple(rows)) if a is drop else a for a in accounts]
                accounts = [a for a in accounts if a is not add]
        return accounts

    def _with_swaps_joined(self, accounts: list[Account]) -> list[Account]:
        """Makes one claim of the moves or replacements that tell both halves of one swap."""
        for k, change in enumerate(self._changes):
            if change.type != "swap":
                continue
            tracks, layout = self._layout.tracks_of(change), self._layout
            told_of = [
                halves_told(each.told, objects_meant(each.told, layout), tracks, layout)
                for each in accounts
            ]
            if set().union(*told_of) != set(tracks):
                continue
            first, second = (
                next(a.told for a, own in zip(accounts, told_of, strict=True) if track in own)
                for track in tracks
            )
            words = " … ".join(dict.fromkeys([first.words, second.words]))
            told = ToldChange("swap", words, first.object, partner=second.object)
            rows = list(self._account(told).comparisons)
            rows[k] = Comparison(None, None, None)
            accounts = [a for a in accounts if a.told is not first and a.told is not second]
            accounts.append(Account(told, tuple(rows)))
        return accounts

    def _paired_off(self, accounts: list[Account]) -> list[Account]:
        """Gives each change the claim that tells it best, and drops true restatements of it."""
        rows = [
            (_distance(row), number, k)
            for number, account in enumerate(accounts)
            for k, row in enumerate(account.comparisons)
            if not (row.type_fault and row.object_fault) or row.true
        ]
        about: dict[int, list[int]] = {number: [] for number in range(len(accounts))}
        told_by: dict[int, int] = {}
        for _, number, k in sorted(rows):
            if k not in told_by and len(about[number]) < accounts[number].told.count:
                told_by[k] = number
                about[number].append(k)
        paired, invented = [], set()
        for number, account in enumerate(accounts):
            if about[number]:
                paired += [replace(account, about=k) for k in about[number]]
            elif self.reading.template_claim or not any(
                row.true and accounts[told_by[k]].comparisons[k].true
                for k, row in enumerate(account.comparisons)
                if k in told_by
            ):
                is_again = str(account.told) in invented and not self.reading.template_claim
                paired += [] if is_again else [account]
                invented.add(str(account.told))
        return [self._completed(account, accounts) for account in paired]

    @staticmethod
    def _completed(account: Account, accounts: Sequence[Account]) -> Account:
        """Lets a true restatement supply the object or the value that a true claim left vague."""
        if (k := account.about) is None or account.hit or not account.comparisons[k].true:
            return account
        true = [other.comparisons[k] for other in accounts if other.comparisons[k].true]
        rows = list(account.comparisons)
        rows[k] = Comparison(
            *(None if None in part else part[0] for part in zip(*true, strict=True))
        )
        return replace(account, comparisons=tuple(rows))

    def tells_ignored(self, account: Account) -> int | None:
        """Returns the index in `ignored` of a change that a claim mentions, or None."""
        fitting = [
            k for k, row in enumerate(account.comparisons) if not row.type_fault and row.fits_object
        ]
        if not fitting or fitting[0] < len(self.to_tell):
            return None
        return (account.about if account.about in fitting else fitting[0]) - len(self.to_tell)

    def fault_of(self, account: Account) -> Fault | None:
        """Returns why a claim is not a hit, or None if it is one."""
        if (k := self.tells_ignored(account)) is not None:
            return "ignored", f"The context ignores the {self.ignored[k]}."
        if account.about is not None and account.about < len(self.to_tell):
            return account.comparisons[account.about].fault
        if not (rows := account.comparisons[: len(self.to_tell)]):
            said = "a change" if account.told.type == UNSPECIFIED else account.told.type
            return "wrong_type", f"The caption says {said}, but the pair shows no_change."
        return min(rows, key=_distance).fault or ("repeated", "Two clauses tell one change.")

    def _judged(self, account: Account) -> JudgedClaim:
        """Returns the public form of one claim with its outcome."""
        fault, told = self.fault_of(account), account.told
        if not fault and (self.reading.hedges or self.contradiction):
            fault = "hedged", "It is true, but the answer does not stand by it."
        real = account.about is not None or (fault is not None and fault[0] == "ignored")
        return JudgedClaim(
            words=told.words,
            meaning=str(told),
            outcome="hit" if not fault else "wrong_detail" if real else "invented",
            explanation=fault[1] if fault else "It is true.",
        )

    def _faults(self) -> Iterator[Fault]:
        """Yields what keeps the answer from being right, the weightiest first."""
        reading, faults = self.reading, list(filter(None, map(self.fault_of, self.accounts)))
        yield from (fault for fault in faults if fault[0] == "ignored")
        if reading.unread:
            yield "unread", f"This may hold a claim, and was not understood: {reading.unread[0]!r}."
        if reading.hedges:
            yield "hedged", f"It offers alternatives: {reading.hedges[0]!r}."
        yield from sorted(faults, key=lambda fault: fault[0] == "incomplete")
        if self.contradiction:
            yield "contradictory", f"It also says the opposite: {self.contradiction!r}."
        if not self.accounts and not reading.no_change:
            yield "no_claim", "It tells no change, and does not say that there is none."
        about = {account.about for account in self.accounts}
        for k, change in enumerate(self.to_tell):
            if not self.accounts:
                yield "wrong_type", f"The caption says no_change, but the pair shows {change.type}."
            if k not in about:
                yield "incomplete", f"It leaves out the {change}."


def _denies_type(denial: Denial, told: ToldChange) -> bool:
    """Tells whether a denial covers a change of this type and way, whatever its object."""
    denied = denial.types | ({"swap"} if "move" in denial.types else set())
    is_other_way = told.comparative and told.comparative not in (
        denial.comparatives or [told.comparative]
    )
    covers = not denied or denied.issuperset(told.type.split("_or_"))
    return told.type not in CONDITIONS and covers and not is_other_way


def _names(row: Comparison) -> bool:
    """Tells whether a claim is true of a change, and singles its object out."""
    return row.true and not row.object_fault


def _distance(row: Comparison) -> tuple[bool, int, int]:
    """Ranks a comparison by how far it is from a hit. A hit comes first."""
    reason = row.fault[0] if row.fault else "right"
    return not row.true, _NEAREST_MISS_FIRST.index(reason), sum(map(bool, row))
