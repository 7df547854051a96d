// Sorts and filters the cards. The order is kept in the address, so that Back returns to it.

const [list, search] = ["ol", "input"].map((tag) => document.querySelector(tag));
const [cards, buttons] = [[...list.children], document.querySelectorAll("button")];
const byText = new Intl.Collator("en", { numeric: true }).compare;
cards.forEach((card, rank) => (card.dataset.rank = rank));

function sort(order) {
  const [key, sign] = order.startsWith("-") ? [order.slice(1), -1] : [order, 1];
  const compare = key === "name" || key === "model" ? byText : (a, b) => a - b;
  const [known, unknown] = [true, false].map((has) => cards.filter((card) => !!card.dataset[key] === has));
  known.sort((a, b) => sign * compare(a.dataset[key], b.dataset[key]));
  list.replaceChildren(); // Firefox is slow to move children that are in the page.
  for (const card of [...known, ...unknown]) list.append(card);
  document.body.classList.toggle("reversed", sign < 0);
  for (const button of buttons) {
    button.ariaPressed = button.value === key;
    button.onclick = () => location.replace(`#${button.value === order ? "-" : ""}${button.value}`);
  }
}

search.oninput = () => {
  for (const card of cards) card.hidden = !card.dataset.name.toLowerCase().includes(search.value.toLowerCase());
};
onhashchange = () => sort(location.hash.slice(1) || "rank");
onhashchange();
