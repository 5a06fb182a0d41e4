// A learning curve: one figure for each epoch.
import { html, svg } from "./dom.js";

const [WIDTH, HEIGHT] = [400, 180];
const PLOT = { left: 52, right: WIDTH - 10, top: 10, bottom: HEIGHT - 26 };
const MOST_DOTS = 40;

// Round numbers, at least `least` apart, from `low` or below to `high` or above.
function ticks(low, high, least) {
  const rough = Math.max((high - low) / 4, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const steps = Math.max(Math.ceil(high / step) - first, 1);
  return Array.from({ length: steps + 1 }, (_, i) => Number(((first + i) * step).toPrecision(10)));
}

const scale = (marks, from, to) => (value) =>
  from + ((to - from) * (value - marks[0])) / (marks.at(-1) - marks[0]);

// `points` are [epoch, value]. Gives null if none has a value.
export function chart(title, points, unit = "") {
  points = points.filter(([, value]) => Number.isFinite(value));
  if (points.length === 0) return null;
  const values = points.map(([, value]) => value);
  const across = ticks(points[0][0], points.at(-1)[0], 1);
  const up = ticks(Math.min(...values), Math.max(...values), 0.01);
  const [x, y] = [scale(across, PLOT.left, PLOT.right), scale(up, PLOT.bottom, PLOT.top)];
  const format = (value) => `${value.toPrecision(4)}${unit}`;
  const label = `${title}, from ${format(values[0])} to ${format(values.at(-1))}`;

  const picture = svg("svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    ...up.flatMap((mark) => [
      svg("line", { x1: PLOT.left, x2: PLOT.right, y1: y(mark), y2: y(mark) }),
      svg("text", { x: PLOT.left - 8, y: y(mark) + 4, "text-anchor": "end" }, `${mark}${unit}`),
    ]),
    ...across.map((mark) =>
      svg("text", { x: x(mark), y: HEIGHT - 6, "text-anchor": "middle" }, `${mark}`)),
    svg("polyline", { points: points.map(([epoch, value]) => [x(epoch), y(value)]).join(" ") }),
    ...points.slice(points.length > MOST_DOTS ? -1 : 0).map(([epoch, value]) =>
      svg("circle", { cx: x(epoch), cy: y(value), r: 3 },
        svg("title", {}, `epoch ${epoch}: ${format(value)}`))));
  return html("figure", {},
    html("figcaption", {}, `${title} by epoch`, html("b", {}, `last ${format(values.at(-1))}`)),
    picture);
}
