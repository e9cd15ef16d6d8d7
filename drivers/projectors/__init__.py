"""Real projectors. Each driver is imported only when a bench names it."""

PROJECTORS = {
    "lightcrafter4500": "lightcrafter4500:LightCrafter4500",
    "dlpc900": "dlpc900:Dlpc900",
    "alp": "alp:Alp",
    "screen": "screen:Screen",
}
