"""The rule graph as SVG, with each rule to the right of its upstream rules."""

from graphlib import TopologicalSorter

from markupsafe import Markup

BOX_WIDTH = 230  # pixels: fits the longest rule name
COLUMN_WIDTH = 270  # pixels: a box and the edges that leave it
ROW_HEIGHT = 21  # pixels: a box of 16 and a gap
MIN_SCALE = 0.8  # below this the names are illegible, so the graph scrolls instead


def render_rule_graph(upstream_rules: dict[str, list[str]], anchors: set[str]) -> Markup:
    """Return the SVG graph of `upstream_rules`. A rule in `anchors` links to its table or figure."""
    upstream_rules = _remove_implied_edges(upstream_rules)
    columns = _assign_columns(upstream_rules)
    width = COLUMN_WIDTH * (len(columns) - 1) + BOX_WIDTH
    height = ROW_HEIGHT * max(map(len, columns))
    positions = {
        rule: (COLUMN_WIDTH * column_index, (row_index + 0.5) * height / len(column))
        for column_index, column in enumerate(columns)
        for row_index, rule in enumerate(column)
    }
    edges = [
        _render_edge(positions[upstream], position)
        for rule, position in positions.items()
        for upstream in upstream_rules[rule]
    ]
    nodes = [_render_node(rule, position, rule in anchors) for rule, position in positions.items()]
    svg = Markup('<svg viewBox="0 0 {0} {1}" style="max-width:{0}px;--min-width:{2:.0f}px">{3}</svg>')
    return svg.format(width, height, MIN_SCALE * width, Markup().join([*edges, *nodes]))


def _remove_implied_edges(upstream_rules: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return the transitive reduction of `upstream_rules`. A removed edge would pass behind other rules."""
    ancestors: dict[str, set[str]] = {}
    reduced = {}
    for rule in TopologicalSorter(upstream_rules).static_order():
        indirect = set().union(*(ancestors[upstream] for upstream in upstream_rules[rule]))
        ancestors[rule] = indirect.union(upstream_rules[rule])
        reduced[rule] = [upstream for upstream in upstream_rules[rule] if upstream not in indirect]
    return {rule: reduced[rule] for rule in upstream_rules}


def _assign_columns(upstream_rules: dict[str, list[str]]) -> list[list[str]]:
    """Return the rules of each column. Each rule is as far right as possible, so the exhibits align."""
    depths = dict.fromkeys(upstream_rules, 0)  # the longest path to a final rule
    for rule in reversed(list(TopologicalSorter(upstream_rules).static_order())):
        for upstream in upstream_rules[rule]:
            depths[upstream] = max(depths[upstream], depths[rule] + 1)
    max_depth = max(depths.values())
    return [[rule for rule in depths if depths[rule] == depth] for depth in range(max_depth, -1, -1)]


def _render_edge(source: tuple[int, float], target: tuple[int, float]) -> Markup:
    """Return a curve from the right side of the box at `source` to the box at `target`."""
    x0, y0 = source[0] + BOX_WIDTH, source[1]
    x1, y1 = target
    curve = f"M{x0} {y0:.0f}C{x0 + 30} {y0:.0f} {x1 - 30} {y1:.0f} {x1} {y1:.0f}"
    return Markup('<path d="{}" fill="none" stroke="#8b949e" stroke-width=".6"/>').format(curve)


def _render_node(rule: str, position: tuple[int, float], is_linked: bool) -> Markup:
    """Return the labelled box of `rule` at `position`."""
    x, y = position
    box = Markup(
        '<rect x="{}" y="{:.0f}" width="{}" height="16" rx="3" fill="{}"/>'
        '<text x="{}" y="{:.0f}" font-size="10.5">{}</text>'
    ).format(x, y - 8, BOX_WIDTH, "#d6eaf6" if is_linked else "#e8eaed", x + 4, y + 4, rule)
    return Markup('<a href="#{}">{}</a>').format(rule, box) if is_linked else box
