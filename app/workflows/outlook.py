"""What is left of a campaign and how long it will take, for the user to read before starting."""

from ...acquisition.campaigns.campaign import Campaign
from ...acquisition.campaigns.simulating import samples_left, seconds_per_sample
from ...acquisition.campaigns.takes import seconds_per_object
from ...common.units import format_duration
from ...drivers.bench import BenchConfig


def outlook(campaign: Campaign, bench: BenchConfig) -> str:
    kind = campaign.settings.kind
    is_simulated = kind == "simulated"
    left = samples_left(campaign) if is_simulated else len(campaign.waiting())
    if not left:
        return "Nothing is left to measure."
    share = f"{left:,}" if left == campaign.total else f"{left:,} of {campaign.total:,}"
    what = f"{share} {kind} object{'s' * (campaign.total > 1)}"
    each = seconds_per_sample(campaign) if is_simulated else seconds_per_object(campaign, bench)
    if not each:
        return f"{what}, as fast as the {bench.kind} bench computes."
    handling = ", plus the time to place them" if kind == "real" else ""
    seconds = left * each
    return f"{what} will take {'about ' * (seconds >= 1)}{format_duration(seconds)}{handling}."
