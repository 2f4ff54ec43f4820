"""Right answers in other styles pass, and each slip fails with a hint that names it."""

import itertools
import math
import textwrap
from pathlib import Path

import pytest

from deap_cmgp.checks import CheckFailed
from deap_cmgp.course.labs import read_cells, read_exercises, without_solutions

LABS = sorted((Path(__file__).parents[2] / "examples" / "labs").glob("*.py"))
CUTS = "random.randint(0, len(ind1)), random.randint(0, len(ind2))"
STORE = "ind1[:], ind2[:] = child1, child2"
SAME_CODE = "lgp.effective(child, iset) == lgp.effective(parent, iset)"


def crossover(cuts, store="ind1[i:], ind2[j:] = ind2[j:], ind1[i:]"):
    return f"""
        i, j = {cuts}
        lengths = i + len(ind2) - j, j + len(ind1) - i
        if min(lengths) > 1 and max(lengths) < 33:
            {store}
        return ind1, ind2"""


# What a student might write in each gap.
RIGHT = {
    "run": [
        """
        if instruction.mode == lgp.Mode.REGISTER:
            value = r[instruction.operand]
        elif instruction.mode == lgp.Mode.INPUT:
            value = inputs[instruction.operand]
        else:
            value = instruction.operand
        r[instruction.target] = float(operation(r[instruction.target], value))""",
        """
        source = {lgp.Mode.REGISTER: r, lgp.Mode.INPUT: inputs}.get(instruction.mode)
        value = source[int(instruction.operand)] if source else instruction.operand
        r[instruction.target] = operation(r[instruction.target], value)""",
    ],
    "is_effective": [
        """
        flags, live = [False] * len(program), [True, False, False]
        for i in range(len(program) - 1, -1, -1):
            flags[i] = live[program[i].target]
            if program[i].mode is lgp.Mode.REGISTER:
                live[program[i].operand] |= flags[i]
        return flags""",
        """
        needed, flags = [0], np.zeros(len(program), bool)
        program.reverse()
        for i, step in enumerate(program, 1):
            if step.target in needed:
                flags[-i] = True
                needed += [step.operand] * (step.mode == lgp.Mode.REGISTER)
        return flags""",
    ],
    "cxTails": [
        crossover("random.randint(1, len(ind1) - 1), random.randint(1, len(ind2) - 1)"),
        crossover("random.randrange(len(ind1)), random.randrange(len(ind2))"),
        crossover("random.randint(1, len(ind1)), random.randint(1, len(ind2))"),
        crossover("np.random.randint(1, [len(ind1), len(ind2)])"),
        crossover(CUTS, "ind1[:i], ind2[:j] = ind2[:j], ind1[:i]"),  # The same two children.
    ],
    "sigmoid_error": [
        "return np.square(0.5 + np.tanh(outputs / 2) / 2 - labels).mean()",
        """
        s = [1 / (1 + math.exp(-max(-30, min(30, o)))) for o in outputs]
        return sum((a - b) ** 2 for a, b in zip(s, labels)) / len(s)""",
    ],
    "membership": [
        "return np.exp(-0.5 * ((outputs - np.mean(cluster)) / np.std(cluster)) ** 2)",
        "return [math.exp(-((o - cluster.mean()) ** 2) / 2 / cluster.var()) for o in outputs]",
    ],
    "is_unknown": [
        "return ~(memberships >= least).any(axis=0)",
        "return [all(m < least for m in column) for column in memberships.T]",
    ],
    "dominates": [
        "return a != b and all(x >= y for x, y in zip(a, b))",
        "return (np.array(a) >= b).all() & (np.array(a) > b).any()",
    ],
    "ranks": [
        """
        result = [1] * len(scores)
        for i, j in itertools.permutations(range(len(scores)), 2):
            if dominates(scores[j], scores[i]) or (j < i and scores[j] == scores[i]):
                result[i] += 1
        return result""",
        """
        table = np.array(scores)
        as_good = (table[None] >= table[:, None]).all(axis=2)
        return 1 + (as_good & ~np.triu(as_good.T)).sum(axis=1)""",
    ],
    "front_share": [
        """
        def survivors(group):
            return sum(all(not dominates(o, own) for o in older + newer) for own in group)
        return survivors(newer) / (survivors(older) + survivors(newer))""",
        """
        n_older = len(older)
        older.extend(newer)
        kept = [i for i, own in enumerate(older) if not any(dominates(o, own) for o in older)]
        return np.mean(np.array(kept) >= n_older)""",
    ],
    "non_dominated": [
        """
        right = [set(np.flatnonzero(row)) for row in outcomes]
        return [i for i, own in enumerate(right) if not any(own < other for other in right)]""",
        """
        gaps = outcomes[:, None] - outcomes
        return np.flatnonzero(~((gaps.min(axis=2) >= 0) & (gaps.max(axis=2) > 0)).any(axis=0))""",
    ],
    "points_to_keep": [
        """
        kept = []
        for a, b in itertools.permutations(outcomes, 2):
            points = [p for p in range(len(a)) if a[p] and not b[p]]
            if points and not any(p in kept for p in points):
                kept.append(points[0])
        return tuple(sorted(kept))""",
        """
        kept = np.zeros(outcomes.shape[1], bool)
        for a, b in itertools.product(outcomes == 1, repeat=2):
            if (a & ~b).any() and not (a & ~b & kept).any():
                kept[np.argmax(a & ~b)] = True
        return np.nonzero(kept)[0]""",
    ],
    "evaluations": [
        """
        total = archived = 0
        for record in logbook:
            total += record["nevals"] * (sample + archived)
            archived = record["points"]
        return total""",
        """
        nevals, points = map(np.array, logbook.select("nevals", "points"))
        return nevals @ (sample + np.r_[0, points[:-1]])""",
    ],
    "entropy": [
        """
        def H(q):
            return 0 if q in (0, 1) else -q * math.log(q, 2) - (1 - q) * math.log(1 - q, 2)
        return sum((o + n) / 2 * H(o / (o + n)) for o, n in zip(old, new) if o + n)""",
        """
        both = np.add(old, new)
        q = np.array(old) / both
        return np.nansum(both / 2 * (-q * np.log2(q) - (1 - q) * np.log2(1 - q)))""",
    ],
    "detection_rate": [
        """
        rows, right = np.bincount(labels), np.bincount(labels, labels == predictions)
        return (right[rows > 0] / rows[rows > 0]).mean()""",
        """
        hits = {}
        for label, prediction in zip(labels, predictions):
            hits.setdefault(label, []).append(label == prediction)
        return sum(sum(own) / len(own) for own in hits.values()) / len(hits)""",
    ],
    "detectMine": [
        """
        if (state.history.last(100).novelty > 0.5).sum() >= 15:
            return state.alarm("count")""",
        """
        share = np.mean(state.history.last(50).novelty > 0.5)
        state.notes["level"] = (state.notes.get("level", 0.03) + share) / 2
        return state.alarm("smoothed") if state.notes["level"] > 0.2 else None""",
    ],
    "matches": [
        """
        for i in range(len(row)):
            if row[i] < rule[i][0] or row[i] > rule[i][1]:
                return False
        return True""",
        "return np.all(np.clip(row, *np.transpose(rule)) == row)",
    ],
    "updated": [
        """
        p = (1 - beta) * prediction + beta * reward
        return [p, (1 - beta) * error + beta * abs(p - reward)]""",
        """
        miss = reward - prediction
        return prediction + beta * miss, error + beta * ((1 - beta) * np.abs(miss) - error)""",
    ],
    "balanced": [
        "return [vote * copies[groups == group].sum() ** 2 for vote, group in zip(votes, groups)]",
        """
        for group in set(groups):
            votes[groups == group] *= sum(copies[groups == group]) ** 2
        return votes""",
    ],
    "holds": [
        "return [min(1, max(0, (value - start) / (end - start))) for value in values]",
        "return 1 - np.clip((end - values) / (end - start), 0, 1)",
    ],
    "newton_step": [
        """
        p = 1 / (1 + np.exp(-scores))
        return degrees @ (labels - p) / ((degrees * degrees) @ (p - p * p))""",
        """
        slope = curve = 0
        for p, d, y in zip(expit(scores), degrees, labels):
            slope, curve = slope + d * (y - p), curve + d * d * p * (1 - p)
        return slope / curve""",
    ],
    "front": [
        """
        t, e = np.array(terms), np.array(losses)
        beaten = [((t <= a) & (e <= b) & ((t < a) | (e < b))).any() for a, b in zip(t, e)]
        return np.flatnonzero(np.logical_not(beaten))""",
        """
        best = []
        for team in sorted(set(zip(terms, losses))):
            if not best or team[1] < best[-1][1]:
                best.append(team)
        return [i for i, team in enumerate(zip(terms, losses)) if team in best]""",
    ],
    "semantic_introns": [
        """
        variants = [[step for j, step in enumerate(program) if j != i] for i in range(len(program))]
        is_same = (lgp.execute(variants, X, iset) == lgp.execute([program], X, iset)).all(axis=1)
        return np.flatnonzero(is_same & ~np.array(lgp.intron_mask(program, iset)))""",
        """
        before, mask, found = lgp.execute([program], X, iset), lgp.intron_mask(program, iset), ()
        for i in range(len(program)):
            step = program.pop(i)
            if np.allclose(lgp.execute([program], X, iset), before) and not mask[i]:
                found += (i,)
            program.insert(i, step)
        return found""",
        """
        def outputs(skipped):
            copy = lgp.clone(program)
            del copy[skipped]
            return lgp.execute([copy], X, iset)[0].tolist()
        places = [i for i, is_dead in enumerate(lgp.intron_mask(program, iset)) if not is_dead]
        return [i for i in places if outputs(i) == outputs(slice(0))]""",
    ],
    "silent_share": [
        """
        children = [lgp.Program(program) for program in programs]
        for child in children:
            mutate(child)
        code = partial(lgp.effective, iset=iset)
        return np.mean([code(a) == code(b) for a, b in zip(programs, children)])""",
        """
        def text(program):
            return lgp.listing(lgp.effective(program, iset), iset)
        return 1 - sum(text(mutate(p[:])[0]) != text(p) for p in programs) / len(programs)""",
        """
        import copy
        def running(program):
            return [s for s, is_dead in zip(program, lgp.intron_mask(program, iset)) if not is_dead]
        verdicts = [running(p) == running(*mutate(p)) for p in copy.deepcopy(programs)]
        return verdicts.count(True) / len(verdicts)""",
    ],
    "survivors": [
        """
        is_left = np.ones(len(errors), bool)
        for column in errors.T[order]:
            is_left &= column == column[is_left].min()
        return np.flatnonzero(is_left)""",
        """
        keys = [[row[case] for case in order] for row in errors.tolist()]
        return [i for i, key in enumerate(keys) if key == min(keys)]""",
        """
        pool = dict(enumerate(errors))
        while order and len(pool) > 1:
            case = order.pop(0)
            best = min(row[case] for row in pool.values())
            pool = {i: row for i, row in pool.items() if row[case] <= best}
        return sorted(pool)""",
    ],
    "example_share": [
        """
        totals = [0, 0]
        for distance, age, label in zip(distances, ages, labels):
            totals[label] += math.pow((distance + blur) * (1 + age / span), -8)
        return totals[1] / sum(totals)""",
        "return np.average(labels, weights=(distances + blur) ** -8 * (1 + ages / span) ** -8)",
        """
        distances += blur
        ages /= span
        distances *= 1 + ages
        return np.bincount(labels, distances**-8, 2)[1] / np.sum(distances**-8)""",
    ],
    "whole_vote": [
        """
        n, odds = len(shares[0]), []
        for c in range(n):
            score = sum(say * math.log(own[c] + 0.1 / n) for own, say in zip(shares, says))
            odds.append(math.exp(score))
        return [each / sum(odds) for each in odds]""",
        """
        shares += 0.1 / shares.shape[-1]
        odds = (shares.T**says).prod(axis=1)
        return odds / odds.sum()""",
        "return softmax((np.log(shares + 0.1 / len(shares.T)) * says[:, None]).sum(axis=0))",
    ],
    "new_says": [
        """
        p, result = softmax(np.dot(says, logs)), []
        for say, own in zip(says, logs):
            result.append(max(0, say + rate * (own[label] - np.average(own, weights=p))))
        return result""",
        """
        p = np.exp(logs.T @ says)
        says += rate * logs @ (np.eye(len(p))[label] - p / p.sum())
        says[says < 0] = 0
        return says""",
        """
        means = (logs * softmax(says @ logs)).sum(axis=1)
        return np.clip(says - rate * (means - logs.T[label]), 0, None)""",
    ],
}

# Each is a change to the solution, and words that the message must have.
SLIPS = {
    "run": [
        ("r[instruction.target], operand)", "operand, r[instruction.target])", "first argument"),
        ("r[instruction.target] =", "r[0] =", "not always r0"),
    ],
    "is_effective": [
        ("flags[::-1]", "flags", "program's order"),
        ("flags[-1] and ", "", "What an intron reads"),
        ("needed.add(instruction.operand)", "needed = {0, instruction.operand}", "stays needed"),
    ],
    "cxTails": [
        ("2 <= len(child) <= 32", "True", "Keep to 2 to 32"),
        ("2 <= len(child) <= 32", "2 <= len(child)", "Keep to 2 to 32"),
        ("if all(", "if any(", "Keep to 2 to 32"),
        ("2 <= len", "2 < len", "exactly 2"),
        ("<= 32", "< 32", "exactly 32"),
        (STORE, "pass", "no new program"),
        (STORE, "ind1, ind2 = child1, child2", "in place"),
        (STORE, "ind1[:] = child1", "only one parent changed"),
        (STORE, "ind1[cut1:] = ind2[cut2:]; ind2[cut2:] = ind1[cut1:]", "only one parent changed"),
        (STORE, f"{STORE}\n    else:\n        cxTails(ind1, ind2)", "draw again"),
        (
            "ind2[cut2:], ind2[:cut2] + ind1[cut1:]",
            "ind2[:cut2], ind1[cut1:] + ind2[cut2:]",
            "head",
        ),
        (CUTS, "[random.randint(1, min(len(ind1), len(ind2)))] * 2", "a cut for each"),
        (CUTS, "len(ind1) // 2, len(ind2) // 2", "at random"),
        ("randint(0, len(ind2))", "randint(0, len(ind1))", "its own parent's length"),
    ],
    "sigmoid_error": [
        ("np.mean", "np.sum", "not the sum"),
        ("-outputs", "outputs", "sign"),
        ("** 2", "** 1", "Square"),
    ],
    "membership": [
        ("2 * cluster.std() ** 2", "4 * cluster.std()", "2 * sigma**2"),
        ("std()", "std(ddof=1)", "`cluster.std()` is 3"),
        ("cluster.mean()", "np.median(cluster)", "cluster's mean"),
    ],
    "is_unknown": [
        (".max(", ".sum(", "do not add up"),
        (".max(", ".mean(", "One program is enough"),
        ("axis=0", "axis=1", "by column"),
        ("< least", "<= least", "equals `least`"),
        ("< least", "< 0.1", "not always 0.1"),
    ],
    "dominates": [
        ("gaps.min() >= 0", "gaps.min() > 0", "if it ties"),
        (" and gaps.max() > 0", "", "its equal"),
        ("gaps.min() >= 0", "gaps.sum() > 0", "worse on any"),
    ],
    "ranks": [
        ("scores[:i].count(own)", "0", "earlier equal"),
        ("scores[:i]", "scores[i + 1 :]", "earlier equal"),
        ("sum(", "any(", "Count the dominators"),
    ],
    "front_share": [
        ("/ sum(on_front)", "/ len(newer)", "size of the joint front"),
        ("for other in both", "for other in older", "either population"),
    ],
    "non_dominated": [
        (" and (other > own).any()", "", "An equal"),
        ("(other >= own).all() and (other > own).any()", "other.sum() > own.sum()", "few points"),
    ],
    "points_to_keep": [
        ("distinctions[:1]", "distinctions", "one point"),
        ("distinctions[:1]", "distinctions[-1:]", "the first"),
        ("kept.isdisjoint(distinctions)", "True", "Skip a pair"),
    ],
    "evaluations": [
        ("[0, *logbook", "[*logbook", "empty at first"),
        ("(sample + ", "(100 + ", "Use `sample`"),
    ],
    "entropy": [("np.log2", "np.log", "base 2"), ("-both / 2", "-1 / len(cells)", "weight")],
    "detection_rate": [
        ("set(labels)", "labels", "counts once"),
        ("predictions[labels == label]", "labels[predictions == label]", "true class"),
    ],
    "detectMine": [("> 0.18", "> 0.02", "more evidence"), ("> 0.18", "> 1", "no alarm")],
    "matches": [
        ("low <= value", "value", "lower end"),
        ("low <= value", "low < value", "ends are inside"),
        ("all(", "any(", "Every interval"),
    ],
    "updated": [
        ("abs(reward - prediction)", "(reward - prediction)", "never negative"),
        ("error + beta", "error + 0.2", "not always 0.2"),
    ],
    "balanced": [("groups, copies)[", "groups)[", "1 + 2 copies"), ("** 2", "* 3", "squared")],
    "holds": [
        ("(end - start)", "abs(end - start)", "may be the larger"),
        (", 0, 1)", ", 0, None)", "between 0 and 1"),
    ],
    "newton_step": [
        ("degrees**2", "degrees", "degrees squared"),
        ("p * (1 - p)", "p * p", "1 - p is"),
        ("labels - p", "p - labels", "raise the vote"),
    ],
    "front": [
        ("other != own and ", "", "An equal"),
        ("other[0] <= own[0]", "other[0] < own[0]", "A tie on one"),
        ("other[1] <= own[1]", "other[1] < own[1]", "A tie on one"),
    ],
    "semantic_introns": [
        ("append(i)", "append(i + 1)", "Count from 0"),
        ("return found", "return len(found)", "list of positions"),
        (".all()", ".any()", "Every row"),
        ("[0] == outputs).all()", "[0].sum() == outputs.sum())", "Every row"),
        ("if not is_structural", "if True", "Leave the structural introns out"),
        (" + program[i + 1 :]", "", "all that come after"),
        ("append(i)", "append(i)\n                program = shorter", "Put each instruction back"),
        ("append(i)", "append(i)\n                break", "find them all"),
        ("    outputs,", "    program = lgp.effective(program, iset)\n    outputs,", "positions"),
    ],
    "silent_share": [
        ("lgp.clone(parent)", "parent", "Mutate a copy"),
        ("(child,) =", "child =", "out of its tuple"),
        ("iset) == lgp", "iset) != lgp", "count the silent ones"),
        (SAME_CODE, "child == parent", "not the whole programs"),
        ("lgp.effective(parent, iset)", "parent", "code of both"),
        (" / len(programs)", "", "not a count"),
        ("silent / len", "100 * silent / len", "from 0 to 1"),
        (SAME_CODE, "np.ptp(lgp.effective_lengths([child, parent], iset)) == 0", "their number"),
        (SAME_CODE, "np.array_equal(*lgp.execute([child, parent], cases, iset))", "their outputs"),
        ("    return silent", "        mutate(parent)\n    return silent", "changed the programs"),
    ],
    "survivors": [
        (".min()", ".max()", "least error wins"),
        ("errors[left, case]", "errors[case, left]", "A row is a program"),
        ("return left", "return left[:1]", "all that tie"),
        ("errors[left, case].min()", "0", "need not be 0"),
        ("in order:", "in order[:1]:", "next case"),
        ("errors[left, case]", "errors[:, case]", "only those that are left"),
        ("for i in left if", "for i in range(len(errors)) if", "only those that are left"),
        ("return left", "return np.flatnonzero(errors.sum(1) == errors.sum(1).min())", "at a time"),
        ("in order:", "in range(len(order)):", "given `order`"),
    ],
    "example_share": [
        ("labels == 1", "labels == 0", "class 1's sum"),
        ("pulls[labels == 1].sum()", "pulls[labels == 1].max(initial=0)", "class 1's sum"),
        (" / pulls.sum()", "", "sum of all"),
        ("(distances + blur)", "distances", "Add the blur"),
        ("** 8", "** 2", "1 / 2**8"),
        ("1 / ((", "((", "nearer one pulls harder"),
        ("* (1 + ages / span)) ** 8", "** 8 * (1 + ages / span))", "age's factor too"),
        ("ages / span", "ages / 50", "Use `blur` and `span`"),
        ("(1 + ages / span)", "(span + ages)", "infinite span"),
        ("pulls[labels == 1].sum()", "np.bincount(labels, pulls)[1]", "no example"),
    ],
    "whole_vote": [
        ("softmax(", "(", "return the softmax"),
        ("says @", "says *", "Sum over the voters"),
        (" + 0.1 / shares.shape[1]", "", "Add 0.1 / classes"),
        ("shape[1]", "shape[0]", "columns"),
        ("np.log(", "np.log2(", "natural log"),
        ("says @", "says / says.sum() @", "used as it is"),
        ("says @ np.log(shares", "np.log(says @ shares", "multiplies the log"),
        ("shares.shape[1]", "2", "three classes"),
    ],
    "new_says": [
        ("says + rate", "says - rate", "Add"),
        ("logs[:, label]", "logs[label]", "a column for each class"),
        ("logs @ softmax(says @ logs)", "softmax(says @ logs) @ logs", "a column for each class"),
        ("logs[:, label]", "logs[:, 0]", "Use `label`"),
        ("rate * leads", "0.1 * leads", "and `rate`"),
        ("leads, 0)", "leads, 0) / says.sum()", "Do not scale"),
        ("np.maximum(says + rate * leads, 0)", "np.clip(says + rate * leads, 0, 1)", "cap them"),
        ("np.maximum(says + rate * leads, 0)", "says + rate * leads", "below 0"),
        ("logs @ softmax(says @ logs)", "logs.mean(axis=1)", "Weight the mean"),
        ("says @ logs", "logs.sum(axis=0)", "depends on the says"),
    ],
}


def filled(blank, answer):
    gap = next(line for line in blank.splitlines() if "Your code goes here" in line)
    return blank.replace(gap, textwrap.indent(textwrap.dedent(answer), gap.split("...")[0]))


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.stem)
@pytest.mark.filterwarnings("ignore")
def test_every_answer_gets_the_right_mark(lab):
    (setup, exercises), names = read_exercises(lab), {"itertools": itertools, "math": math}
    solutions = [cell.source for cell in read_cells(lab) if "BEGIN SOLUTION" in cell.source]
    exec("".join(setup), names)
    for (name, check), solution in zip(exercises, solutions, strict=True):
        blank = without_solutions(solution)
        slips = [(solution.replace(right, wrong), hint) for right, wrong, hint in SLIPS[name]]
        for answer, hint in [(blank, ""), *slips]:
            exec(answer, names)
            with pytest.raises(CheckFailed) as failure:
                exec(check, names)
                print("This was accepted:", answer)
            assert hint in str(failure.value), answer
        # The solution is last, since the next exercise may call it.
        for answer in [*(filled(blank, right) for right in RIGHT[name]), solution]:
            exec(answer, names)
            exec(check, names)
