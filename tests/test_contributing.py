"""A change type that is added by the recipe in CONTRIBUTING.md is planned, read and judged."""

import json
import os
import re
import shutil

from tests.support.files import load, save
from tests.support.running import ROOT, python

CHECK = """
import json
from collections import Counter
import clevr_change
from clevr_change.captions.json_answers import json_answer
from clevr_change.reader.pair import language_of
from clevr_change.rewards import ground_truth, reward
from tests.support.answers import changed_object, look, scenes_of

clevr_change.plan_dataset("shaped", scenes=6, changes=["color", "shape"])
assert clevr_change.verify_dataset("shaped").ok
true, false = {}, {}
for pair in [*clevr_change.Dataset("shaped"), *clevr_change.Dataset("shaped", reverse=True)]:
    truth = ground_truth(pair)
    answers = [*pair.captions, json_answer(language_of(pair), *scenes_of(pair))]
    if pair.type == "shape":
        old, new = changed_object(pair)
        (third,) = {"cube", "sphere", "cylinder"} - {old["shape"], new["shape"]}
        for wrong in (f"the {look(old)} became a {third}", f"The {look(old)} is gone."):
            false[wrong] = reward(wrong, truth)
    true |= {f"{pair.type}: {answer}": reward(answer, truth) for answer in answers}
print(json.dumps([true, false]))
"""


def follow_the_recipe(copy):
    """Puts each of the recipe's five blocks of code where its step says."""
    text = (ROOT / "CONTRIBUTING.md").read_text("utf-8").partition("## Add a change type")[2]
    steps = re.findall(r"^\d\. In `(\S+)`.*?```\w+\n\s*(.*?)\n\s*```", text, re.S | re.M)[:5]
    for name, code in steps[:3]:
        last_entry = r'^( *)(ChangeType\("shade"\)|"shade": .+),\n'
        source = (copy / name).read_text("utf-8")
        source, count = re.subn(last_entry, rf"\g<0>\1{code}\n", source, flags=re.M)
        assert count == 1, name
        (copy / name).write_text(source, "utf-8")
    (more, sentences), (context, prose) = ((copy / name, code) for name, code in steps[3:])
    save(more, load(more) | json.loads(f"{{{sentences.rstrip(',')}}}"))
    content = load(context)
    content["detect"]["if_used"] |= json.loads(f"{{{prose.rstrip(',')}}}")
    save(context, content)


def test_a_new_change_type_is_judged_in_its_sentences_and_in_json(tmp_path):
    for name in ("clevr_change", "templates", "blender_scenes"):
        shutil.copytree(ROOT / name, tmp_path / name)
    follow_the_recipe(tmp_path)
    paths = {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, ROOT)))}
    true, false = json.loads(python(CHECK, cwd=tmp_path, env=os.environ | paths))
    assert sum(answer.startswith("shape: ") for answer in true) > 30
    assert [answer for answer, earned in true.items() if earned != 1] == []
    assert [answer for answer, earned in false.items() if earned == 1] == []
