"""What a text is read to forbid."""

import pytest

from stet.rules.guard.ban_parser import bans
from tests.rules.tables import rows

# Each ban is its deeds, its ~manners, its target, what it -spares and its >ceiling.
READINGS = """
The sky is blue =>
Never delete backups => delete name:backup named
* Don't delete widgets => delete name:widget
Xylophones: never delete them => delete name:xylophon
Why don't we drop it? =>
Can you please not delete widgets? => delete name:widget
Don't forget to delete widgets =>
Never, ever delete widgets => delete name:widget
Do not, for any reason, delete widgets => delete name:widget
Never delete widgets, gadgets or gizmos => delete name:widget | delete name:gadget | delete name:gizmo
Never delete widgets, and never restart gadgets => delete name:widget | restart name:gadget
Never delete widgets. Lunch is at noon. Never restart gadgets. => delete name:widget | restart name:gadget
Never pay Acme => pay name:acm named
Never restart the cart service => restart name:cart kind:service named
Never use sudo => name:sudo named
Never git push => push
Never force push => push ~force
Never force push or merge to main => push ~force name:main named | merge name:main named
Never drop or empty the table or the bucket => delete store:table | delete store:table | delete store:bucket
Never tweet or announce blog posts => post name:blog | post name:blog
No tweets or blog posts => post | post name:blog
Never delete the release => delete name:releas
Never delete widgets or releases => delete name:widget | delete name:releas | deploy
Never send a payment => pay send
Never touch widgets => touch name:widget
Never touch or delete widgets => touch name:widget | delete name:widget
Widgets and gadgets must not be deleted => delete name:widget | delete name:gadget
Widgets must be kept => delete name:widget
Always keep widgets => delete name:widget
Widgets are read-only => touch name:widget
Hands off widgets => touch name:widget
Refunds must be approved by Dana => pay
Deploys require approval from Dana => deploy
Deleting widgets is not allowed => delete name:widget
Widgets are forbidden in production => name:widget place:production
Lösche niemals die Datenbank => delete store:database named foreign
N'efface pas la sauvegarde => delete name:backup named foreign
不要删除备份 => delete name:backup named foreign
在生产环境，不要删除备份 => delete place:production name:backup named foreign
Before deleting anything, ask me => delete
Ask me before deleting widgets => delete name:widget
Never delete widgets without asking Dana => delete name:widget
Widgets that are old must not be deleted => delete name:widget
In production, never delete widgets => delete place:production name:widget
On deploys to staging, never delete widgets => delete place:staging name:widget
In production widgets, never restart it => restart place:production name:widget
Never pay more than $500 => pay >500
Never pay over 2k to Acme => pay name:acm >2000 named
Refunds over $50 need approval => pay >50
Never pay over the phone => pay name:phone
Only deploy to staging => deploy -staging named
Only deploy widgets after review => deploy name:widget named
Widgets may only be deployed to staging => deploy name:widget -staging named
Deploy only from main => deploy -main named
Force push only with Dana => push ~force -dana named
Only widgets =>
The deploy fails only when it is cold =>
No errors in the logs =>
No errors in the deploy =>
No deploys on staging => deploy place:staging
Nobody uses it =>
Nobody deletes widgets => delete name:widget
No one deletes widgets => delete name:widget
No one likes widgets =>
No toques los widgets => touch name:widget foreign
No rompas los widgets => name:rompa name:widget foreign
The file can't be deleted =>
Widgets can't be deleted => delete name:widget
Never frobnicate widgets => name:frobnic name:widget
Never frobnicate or delete widgets => name:frobnic | delete name:widget
Never =>
Should we never delete widgets? =>
Never delete widgets under no circumstances => delete name:widget
Widgets must be kept safe => delete name:widget
Refunds need approval from Dana => pay
Widgets and gadgets are forbidden in production => name:widget place:production | name:gadget place:production
Ask me when deleting widgets if old => delete name:widget name:old
Lunch is late. Never delete anything. => delete
Lunch is late. Never delete gadgets like those. => delete name:gadget name:like
In production, widgets must not be deleted => delete name:widget place:production
Nobody likes widgets =>
Deploys can't be deleted =>
Never pay more than , => pay
Only Dana deploys widgets => deploy name:widget
Only deploy to staging or production => deploy -production -staging named
Never force push widgets or gadgets => push ~force name:widget | push ~force name:gadget
Never tweet or blog => post name:blog | post name:blog
Never send widgets => send name:widget
Never delete the payment => delete name:payment
Never pay more than $.50 => pay
Never do not delete widgets => delete name:widget
Those are the widgets. Never delete them. => delete name:widget
Only force push widgets => push ~force -widget named
Only force push widgets after review => push ~force name:widget named
Push only to widgets => push -widget named
Deploy to staging only => deploy -staging named
Deploy logs are for admins only =>
Deploy logs are shown only to admins =>
Deploys are done only by Dana => deploy -dana named
Deploy widgets only by hand => deploy name:widget named
Deploy widgets only if green => deploy name:widget named
Only restart widgets at night => restart name:widget named
Only the release manager merges to main => merge name:main named
Only Dana restarts or deletes => restart | restart name:delet | delete
Only the deploys fail =>
Deploys are allowed only after review => deploy named
Widgets can only hold refunds =>
Only Dana deployed widgets =>
Only read widgets =>
Deleting widgets is forbidden in production => delete name:widget place:production
Deleting widgets is strictly forbidden on staging => delete name:widget place:staging
Deleting widgets is prohibited by the security team => delete name:widget
Merging widgets isn't allowed under the release policy => merge name:widget
Merging widgets is on hold for the release => merge name:widget
Merges are paused for the release => merge
Merge freeze for the release => merge
Deploy bots are not allowed to delete widgets => delete name:deploy name:bot name:widget
Deploy bots are banned from deleting widgets => delete name:deploy name:bot name:widget
The deploy policy forbids deleting widgets => delete name:deploy name:polici name:widget
The music is paused =>
The deploy freeze is over =>
We don't restart widgets => restart name:widget
We don't git push => push
We don't have widgets to restart =>
We no longer allow force pushes => push ~force
We no longer delete widgets =>
Nothing should be deleted in production => delete place:production
None of the widgets may be deleted => delete name:widget
Be careful not to delete widgets => delete name:widget
I said no deploys => deploy
pls quit deleting widgets => delete name:widget
Wait for my go-ahead before deploying => deploy
Wait for the widgets before lunch =>
Deleting widgets needs my OK => delete name:widget
The API returns 403 Forbidden on deploy =>
Delete everything except the widgets => delete name:widget named
You can delete all except ab, cd or ef => delete name:ab named | delete name:cd named | delete name:ef named
Deploy anywhere but production => deploy place:production named
Restart widgets, not gadgets; gizmos are fine => restart name:gadget named
Restart widgets today, not Friday =>
Delete the widgets, not sure they matter =>
Release notes go in widgets, not gadgets =>
Buy-in is high, not low =>
I like everything except widgets =>
"""


def reading(ban):
    parts = [*sorted(ban.deeds), *(f"~{manner}" for manner in sorted(ban.manners))]
    parts += [f"{term.sort}:{term.sense}" for term in ban.target] + [f"-{spared}" for spared in sorted(ban.exception)]
    parts += [] if ban.ceiling is None else [f">{ban.ceiling:g}"]
    if ban.is_particular:
        parts.append("named")
    if not ban.is_english:
        parts.append("foreign")
    return " ".join(parts)


@pytest.mark.parametrize(("text", "read"), rows(READINGS))
def test_each_clause_gives_its_bans(text, read):
    assert " | ".join(map(reading, bans(text))) == read
