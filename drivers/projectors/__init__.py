"""Real projectors. Each driver is imported only when a bench names it."""

from ..protocols import Driver

PROJECTORS = {
    "lightcrafter4500": Driver(
        "TI LightCrafter 4500", ".projectors.lightcrafter4500:LightCrafter4500"
    ),
    "dlpc900": Driver("TI LightCrafter 6500 or 9000 (DLPC900)", ".projectors.dlpc900:Dlpc900"),
    "alp": Driver("ViALUX ALP", ".projectors.alp:Alp"),
    "screen": Driver("Second screen (projector, LCD, SLM)", ".projectors.screen:Screen"),
}
