"""A bar for each kernel's work, with a line where it would equal AMD's."""
from html import escape

ROW, LABELS, SCALE, TOP = 14, 400, 340, 28


def draw_chart(ratios: dict[str, float]) -> str:
    height, par = TOP + ROW * len(ratios) + 8, LABELS + SCALE
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{par + 40}" height="{height}" '
             'font-family="sans-serif" font-size="11">',
             '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{par}" y="16" text-anchor="end">Work, where AMD\'s compiler is 1.00</text>',
             f'<path d="M{par} {TOP - 4}V{height - 4}" stroke="#555"/>']
    for number, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda item: item[1])):
        y, width = TOP + ROW * number, round(SCALE * ratio)
        lines.append(f'<text x="{LABELS - 6}" y="{y + 9}" text-anchor="end">{escape(name)}</text>'
                     f'<rect x="{LABELS}" y="{y}" width="{width}" height="10" fill="#3b6ea5"/>'
                     f'<text x="{LABELS + width + 4}" y="{y + 9}">{ratio:.2f}</text>')
    return "\n".join([*lines, "</svg>", ""])
