// The controls that choose the number of regions, and the command that saves it.

function offerCounts(onCount) {
  const [field, slider, reset, problem, command] = ["count", "slider", "reset", "problem", "command"].map(byId);
  const [fewest, steps] = [data.stops[0], document.querySelectorAll(".range")];
  const fitField = () => (field.style.width = `${Math.max(field.value.length, 1) + 0.3}ch`);
  let shown;

  function show(count) {
    shown = count;
    byId("noun").textContent = data.noun + (count === 1 ? "" : "s");
    slider.value = data.stops.findLastIndex((stop) => stop <= count);
    slider.ariaValueText = `${count} ${byId("noun").textContent}`;
    byId("saving").hidden = reset.disabled = count === data.saved;
    reset.textContent = reset.disabled ? "As saved" : `Back to ${whole(data.saved)}`;
    if (!reset.disabled) {
      byId("where").textContent = data.command.where;
      const words = (data.command.start + count + data.command.end).split(/(?<= )/);
      command.replaceChildren(...words.map((word) => element("span", word))); // No break at a dash
      byId("copy").textContent = "Copy";
    }
    for (const step of steps) step.classList.toggle("shown", Number(step.dataset.count) === count);
    onCount(count);
  }

  /** Say what is wrong with a count, and whether anything is. */
  function objectTo(count) {
    const offer = `${whole(fewest)} to ${whole(nLeaves)}`;
    if (Number.isNaN(count)) problem.textContent = `Type a whole number from ${offer}.`;
    else if (count === clamp(count, fewest, nLeaves)) problem.textContent = "";
    else problem.textContent = `This page cannot show ${whole(count)}: it holds ${offer} ${data.noun}s.`;
    return problem.textContent;
  }

  function choose(count) {
    objectTo(count);
    show(Number.isNaN(count) ? shown : clamp(count, fewest, nLeaves));
    field.value = shown;
    fitField();
  }

  slider.max = data.stops.length - 1;
  byId("steps").hidden = field.disabled = data.stops.length === 1;
  for (const stop of data.stops) {
    byId("ticks").append(Object.assign(element("i"), { className: stop === data.saved ? "chosen" : "" }));
  }
  slider.oninput = () => choose(data.stops[slider.value]);
  reset.onclick = () => choose(data.saved);
  field.onfocus = () => field.select();
  field.onchange = () => choose(typed(field));
  field.oninput = () => {
    fitField();
    if (!objectTo(typed(field))) show(typed(field));
  };
  for (const step of steps) {
    step.onclick = () => choose(Number(step.dataset.count));
    step.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      step.onclick();
    };
  }
  byId("copy").onclick = () => {
    getSelection().selectAllChildren(command);
    // Unlike navigator.clipboard, this also works on a page that is served over plain HTTP.
    if (document.execCommand("copy")) byId("copy").textContent = "Copied";
  };
  choose(data.saved);
}
