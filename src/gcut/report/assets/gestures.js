// What a mouse, fingers and keys do to the picture.

const TAP_REACH = 6;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** `point` is told where the pointer is, or null; `pin` where it chose; `keys` are further actions. */
function listen(viewer, { point, pin, keys }) {
  const { stage } = viewer;
  const pressed = new Map();
  const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const placeOf = (event) => {
    const box = stage.getBoundingClientRect();
    return [event.clientY - box.top, event.clientX - box.left];
  };
  const hover = (event) => {
    showCursor(null);
    point(event.pointerType === "touch" ? null : placeOf(event));
  };
  let tap, cursor;

  stage.onpointerdown = (event) => {
    if (event.button) return;
    stage.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, placeOf(event));
    tap = pressed.size === 1 && placeOf(event);
    hover(event);
  };
  stage.onpointermove = (event) => {
    const [from, to] = [pressed.get(event.pointerId), placeOf(event)];
    if (tap && gap(tap, to) > TAP_REACH) tap = null;
    if (from && !tap) {
      const other = [...pressed.values()].find((place) => place !== from);
      const middle = (own) => pair((side) => (own[side] + (other ?? own)[side]) / 2);
      viewer.move(other ? (gap(to, other) || 1) / (gap(from, other) || 1) : 1, middle(from), middle(to));
      pressed.set(event.pointerId, to);
    }
    hover(event);
  };
  stage.onpointerup = stage.onpointercancel = (event) => {
    if (pressed.delete(event.pointerId) && tap && event.type === "pointerup") pin(tap);
    tap = null;
  };
  stage.onpointerleave = () => point(cursor);
  stage.ondblclick = keys[0];
  stage.onwheel = (event) => {
    event.preventDefault();
    const notches = event.deltaY / (event.ctrlKey ? 100 : 400); // A pinch on a trackpad comes with Ctrl.
    viewer.move(Math.exp(-notches), placeOf(event));
    hover(event);
  };

  function showCursor(at) {
    cursor = at;
    byId("cursor").hidden = !at;
    if (at) Object.assign(byId("cursor").style, { top: `${at[0]}px`, left: `${at[1]}px` });
  }

  stage.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[key];
    let at = cursor ?? pair((side) => Math.round(viewer.room[side] / 2));
    if (key in ARROWS) {
      const wanted = pair((side) => at[side] + ARROWS[key][side] * (event.shiftKey ? 60 : 6));
      at = pair((side) => clamp(wanted[side], 1, viewer.room[side] - 1));
      if (gap(at, wanted) && !viewer.isFitted) viewer.move(1, wanted, at);
    } else if (factor) viewer.move(factor, at);
    else if (key === "Enter") pin(at);
    else if (key in keys) {
      keys[key]();
      at = null;
    } else return;
    event.preventDefault();
    if (key.startsWith("Page")) return; // The pointer stays, to follow one place through the slices.
    showCursor(at);
    point(at);
  };
  stage.onblur = () => {
    if (cursor) point(null);
    showCursor(null);
  };
}
