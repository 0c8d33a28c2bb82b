// The URL's fragment is the only state: controls change it, and `show` follows it.
const data = JSON.parse(one("#data").textContent);
const state = () => new URLSearchParams(location.hash.slice(1));

function chosenView() {
  const [machine, dataset] = ["machine", "dataset"].map((key) => state().get(key));
  const fit = (view) => 2 * (view.machine === machine) + (view.dataset === dataset);
  return data.views.reduce((best, view) => (fit(view) > fit(best) ? view : best));
}

// It names what is shown, so that it means the same once other runs are added.
function fragment(changes, view = chosenView()) {
  const next = state();
  next.delete("at");
  const shown = { machine: view.machine, dataset: view.dataset, run: view.latest };
  for (const [key, values] of Object.entries({ ...shown, ...changes })) {
    next.delete(key);
    for (const value of Array.isArray(values) ? values : values ? [values] : []) next.append(key, value);
  }
  return `#${next}`;
}

function go(url, { remember = true } = {}) {
  history[remember ? "pushState" : "replaceState"](null, "", url);
  show();
}

function fill(select, options, chosen) {
  const same = JSON.stringify([...options]);
  // Left alone where it can be, so that it keeps its place under the arrow keys.
  if (select.filledWith !== same) select.replaceChildren(...[...options].map(([value, text]) => new Option(text, value)));
  select.filledWith = same;
  select.value = options.has(chosen) ? chosen : options.keys().next().value;
}

function refill(node, ...children) {
  node.replaceChildren(...children);
  equip(node);
}
