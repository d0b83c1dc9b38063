// Draws one moment of a clip from above.

const SCENE_MARGIN = 17; // m round the parties to the failure

function drawScene(view, clip, time) {
  const places = clip.parties.map((user) => user.placeNear(time));
  const pen = view.begin(boundsOf(places.length ? places : [clip.failure.at]), SCENE_MARGIN);
  if (clip.road) clip.road.draw(pen, view);
  else drawGrid(pen, view);
  clip.road?.drawStops(pen, view, clip.lightsAt(time));

  const present = clip.users.filter((user) => user.at(time)).reverse();
  const layers = [
    ...(clip.road?.decks ?? []).map((deck) => [deck.z, () => drawDeck(pen, view, deck)]),
    ...present.map((user) => [user.at(time).z - 1, () => drawWay(pen, view, user, time)]),
    ...present.map((user) => [user.at(time).z, () => drawBody(pen, view, user, time)]),
  ];
  for (const [, draw] of layers.sort(([lower], [upper]) => lower - upper)) draw();
  const taken = drawFailure(pen, view, clip.failure, time);
  for (const user of present.reverse()) drawId(pen, view, user, user.at(time), taken);
  view.drawScale(pen);
}

/** With no map, it shows that things move. */
function drawGrid(pen, view) {
  const spacing = 10 ** Math.ceil(Math.log10(24 / view.scale));
  const [x, y] = view.toScreen(view.centre.map((value) => Math.round(value / spacing) * spacing));
  const gap = spacing * view.scale;
  for (let at = x % gap; at < view.width; at += gap) strokeLine(pen, [[at, 0], [at, view.height]], "asphalt", 1);
  for (let at = y % gap; at < view.height; at += gap) strokeLine(pen, [[0, at], [view.width, at]], "asphalt", 1);
}

function drawWay(pen, view, user, time) {
  const onScreen = (points) => points.map((point) => view.toScreen(point));
  const width = Math.max(3, (user.isParty ? 0.7 : 0.4) * user.width * view.scale);
  strokeLine(pen, onScreen(user.planAt(time)), user.colour, width, { alpha: 0.25, cap: "round" });
  if (user.isParty) strokeLine(pen, onScreen(user.trailUntil(time)), user.colour, 1.5, { alpha: 0.9 });
}

function drawBody(pen, view, user, time) {
  const state = user.at(time);
  const [length, width] = [user.length, user.width].map((side) => Math.max(side * view.scale, 6));
  const seenAt = user.seenAt.get(Math.floor(time));
  if (seenAt) {
    pen.save();
    pen.translate(...view.toScreen(seenAt));
    pen.rotate(-state.heading);
    const corners = [[1, 1], [-1, 1], [-1, -1], [1, -1], [1, 1]];
    strokeLine(pen, corners.map(([a, b]) => [(a * length) / 2, (b * width) / 2]), user.colour, 1.2, { dash: [2, 2] });
    pen.restore();
  }
  pen.save();
  if (user.unseen.has(Math.floor(time))) pen.globalAlpha = 0.35;
  pen.translate(...view.toScreen([state.x, state.y]));
  pen.rotate(-state.heading);
  Object.assign(pen, { fillStyle: colour(user.colour), strokeStyle: colour("panel"), lineWidth: 1 });
  pen.beginPath();
  if (user.kind === "pedestrian") pen.arc(0, 0, Math.max(width / 2, 4.5), 0, 2 * Math.PI);
  else pen.roundRect(-length / 2, -width / 2, length, width, [0.14, 0.34, 0.34, 0.14].map((k) => k * width));
  pen.fill();
  pen.stroke();
  if (["vehicle", "truck", "bus"].includes(user.kind) && length > 14) {
    const windscreen = [[0.17 * length, -0.34 * width], [0.21 * length, 0], [0.17 * length, 0.34 * width]];
    strokeLine(pen, windscreen, "panel", 0.11 * length, { alpha: 0.7 });
  }
  pen.restore();
}

/** A plate with text, centred on a point. Returns its box. */
function drawPlate(pen, text, [x, y], fill) {
  setFont(pen, 11, 700);
  const half = Math.max(9, pen.measureText(text).width / 2 + 6);
  pen.fillStyle = colour(fill);
  pen.beginPath();
  pen.roundRect(x - half, y - 9, 2 * half, 18, 9);
  pen.fill();
  write(pen, text, x, y + 0.5, "panel");
  return { x, y, half };
}

/** Beside the body, on a side that no other plate has `taken`. */
function drawId(pen, view, user, state, taken) {
  const [x, y] = view.toScreen([state.x, state.y]);
  const reach = (user.width * view.scale) / 2 + 14;
  const text = String(user.id);
  const places = [1, -1, 2, -2].map((side) => {
    return [x + side * (reach + 3 * (text.length - 1)) * Math.sin(state.heading), y + side * reach * Math.cos(state.heading)];
  });
  const isFree = ([px, py]) =>
    taken.every((box) => Math.abs(box.x - px) > box.half + 6 + 4 * text.length || Math.abs(box.y - py) > 19);
  const place = places.find(isFree) ?? (user.isParty && places[0]);
  if (place && view.shows(place)) taken.push(drawPlate(pen, text, place, user.colour));
}

/** Dashed until it has happened. Returns the box of its label, if it has one yet. */
function drawFailure(pen, view, failure, time) {
  const [x, y] = view.toScreen(failure.at);
  const radius = Math.max(12, 3.2 * view.scale);
  const hasHappened = time >= failure.step;
  pen.save();
  Object.assign(pen, { strokeStyle: colour("fatal"), fillStyle: colour("fatal"), lineWidth: hasHappened ? 2 : 1.2 });
  pen.setLineDash(hasHappened ? [] : [4, 4]);
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
  pen.globalAlpha = hasHappened ? 0.1 : 0;
  pen.fill();
  pen.restore();
  return hasHappened ? [drawPlate(pen, failure.label, [x, y - radius - 13], "fatal")] : [];
}
