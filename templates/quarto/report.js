// What a reader can do with a report: sort and download its tables, and reach everything by keyboard and by address.
(() => {
  const SORTABLE_FROM = 6;
  const MOST_PINNED_SHARE = 0.6;
  // The text's width on A4 paper, in pixels, over the share of its size that a table keeps in print.
  const WIDEST_PRINTED_TABLE = 680 / 0.85;
  const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

  // Only page.css sets this property.
  const hasOwnLook = getComputedStyle(document.documentElement).getPropertyValue("--rec-paper") !== "";
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const onResize = (element, action) => new ResizeObserver(() => requestAnimationFrame(action)).observe(element);

  function button(label, action) {
    const element = Object.assign(document.createElement("button"), { type: "button" });
    element.append(...label);
    element.addEventListener("click", action);
    return element;
  }

  // Tables

  const sortKey = (cell) => Number(cell.dataset.value?.replace("inf", "Infinity"));

  function sortBy(table, header) {
    // Names start from A, and numbers from the largest.
    const wasAscending = { ascending: true, descending: false }[header.getAttribute("aria-sort")];
    const direction = (wasAscending ?? !header.classList.contains("name")) ? -1 : 1;
    const rows = [...table.tBodies[0].rows].sort((first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
      const [x, y] = [sortKey(a), sortKey(b)];
      if (isNaN(x) !== isNaN(y)) return isNaN(x) ? 1 : -1;
      return direction * (isNaN(x) ? a.textContent.localeCompare(b.textContent, "en", { numeric: true }) : x - y);
    });
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    table.classList.add("sorted");
    table.tBodies[0].append(...rows);
  }

  function download(table) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([JSON.parse(table.dataset.csv)], { type: "text/csv" }));
    link.download = `${table.dataset.name}.csv`;
    link.click();
  }

  // Keeps the rows' names in sight while a wide table scrolls: all of them, or the last ones that leave room.
  function pinNames(table) {
    const frame = table.parentElement;
    const headers = [...table.tHead.rows[0].cells];
    const names = headers.filter((header) => header.classList.contains("name"));
    const isWide = frame.scrollWidth > frame.clientWidth;
    const pinned = isWide ? names.slice(0, names.length < headers.length ? names.length : 1) : [];
    const widthOf = (cells) => cells.reduce((sum, cell) => sum + cell.getBoundingClientRect().width, 0);
    while (pinned.length && widthOf(pinned) > MOST_PINNED_SHARE * frame.clientWidth) pinned.shift();
    const offsets = new Map(pinned.map((header, at) => [header.cellIndex, `${widthOf(pinned.slice(0, at))}px`]));
    // A control that gets the focus must not stop under the names.
    frame.style.scrollPaddingLeft = `${widthOf(pinned)}px`;
    for (const cell of all(".name", table)) {
      cell.classList.toggle("pinned", offsets.has(cell.cellIndex));
      cell.style.left = offsets.get(cell.cellIndex) ?? "";
    }
  }

  function setUpTable(table) {
    const save = Object.assign(button(["Download CSV"], () => download(table)), { className: "download" });
    save.setAttribute("aria-label", `Download CSV: ${table.dataset.name}`);
    table.parentElement.after(save);
    onResize(table.parentElement, () => pinNames(table));
    if (table.tBodies[0].rows.length < SORTABLE_FROM) return;
    for (const header of table.tHead.rows[0].cells) {
      if (table.querySelector(`td.spark:nth-child(${header.cellIndex + 1})`)) continue;
      header.replaceChildren(button(header.childNodes, () => sortBy(table, header)));
    }
  }

  // Print cannot scroll, so a wide table shrinks. One in a closed tab has no width, so a copy is measured.
  function fitToPaper(table) {
    const copy = table.parentElement.cloneNode(true);
    copy.style.width = "0";
    document.body.append(copy);
    table.style.setProperty("--print-zoom", Math.min(1, WIDEST_PRINTED_TABLE / copy.scrollWidth));
    copy.remove();
  }

  // Tabs. Quarto's script opens a tab when it gets the focus.

  function setUpTabs(list) {
    const tabs = all('[role="tab"]', list);
    // Only the open tab is a stop for the Tab key, whose next stop is then inside the open panel.
    const keepOneStop = () => tabs.forEach((tab) => (tab.tabIndex = tab.ariaSelected === "true" ? 0 : -1));
    keepOneStop();
    list.addEventListener("tabby", keepOneStop);
    list.addEventListener("keydown", (event) => {
      const step = event.altKey || event.metaKey ? 0 : ARROW_STEPS[event.key];
      if (step) tabs.at((tabs.indexOf(event.target) + step) % tabs.length).focus();
      if (step || event.key === "Home" || event.key === "End") event.preventDefault();
    });
    // The address follows the reader's choice, so that it can be passed on.
    for (const tab of tabs) {
      tab.addEventListener("click", (event) => event.isTrusted && history.replaceState(null, "", tab.hash));
    }
  }

  const tabOf = (panel) => document.querySelector(`[role="tab"][aria-controls="${CSS.escape(panel.id)}"]`);

  // Opens the tabs that hide what an address names, the outermost first.
  function reveal(hash) {
    const target = document.getElementById(decodeURIComponent(hash.slice(1)));
    const panels = all('[role="tabpanel"]').filter((panel) => panel.contains(target));
    for (const panel of panels) tabOf(panel)?.click();
    if (panels.length) (panels.includes(target) ? tabOf(target) : target).scrollIntoView();
  }

  // The page

  // Beside the text the contents stay open. Above it they would fill the first screen.
  function foldContents(contents) {
    const [fold, summary] = ["details", "summary"].map((tag) => document.createElement(tag));
    summary.append(contents.querySelector("h2") ?? "Contents");
    fold.append(summary, ...contents.children);
    contents.append(fold);
    const hasMargin = matchMedia("(min-width: 76rem)");
    fold.open = hasMargin.matches;
    hasMargin.addEventListener("change", () => (fold.open = hasMargin.matches));
  }

  function wrapInScroller(table) {
    const scroller = Object.assign(document.createElement("div"), { className: "recreport-scroller" });
    table.replaceWith(scroller);
    scroller.append(table);
  }

  // The arrow keys scroll only what can take the focus.
  function focusWhileScrolling(element) {
    onResize(element, () => {
      if (element.scrollWidth > element.clientWidth) element.setAttribute("tabindex", 0);
      else element.removeAttribute("tabindex");
    });
  }

  // Quarto says which mode is on where a site has both, but may call a theme that is only dark a light one.
  function markDarkTheme() {
    const [red, green, blue] = getComputedStyle(document.body).color.match(/[\d.]+/g).map(Number);
    const hasBothModes = hasOwnLook || document.querySelector(".quarto-color-scheme-toggle");
    if (!hasBothModes && red + green + blue > 3 * 128) document.body.classList.add("recreport-dark");
  }

  all(".results table").forEach(setUpTable);
  // A theme lays out its own contents and tables.
  if (hasOwnLook) {
    all("#TOC").forEach(foldContents);
    all("table:not(.results table)").forEach(wrapInScroller);
    all(".recreport-scroller, figure > div, pre, math[display=block], :is(p, li):has(math)").forEach(focusWhileScrolling);
  }

  addEventListener("beforeprint", () => all(".results table").forEach(fitToPaper));
  addEventListener("hashchange", () => reveal(location.hash));
  // A link to the present address changes no hash, yet its tab may have been closed since.
  addEventListener("click", (event) => {
    const link = event.target.closest?.('a[href^="#"]:not([role="tab"])');
    if (link && link.hash === location.hash) reveal(link.hash);
  });
  // By now Quarto has given the tabs their roles.
  addEventListener("load", () => {
    markDarkTheme();
    all(".panel-tabset-tabby").forEach(setUpTabs);
    for (const panel of all('.panel-tabset [role="tabpanel"]')) panel.dataset.tabTitle = tabOf(panel)?.textContent ?? "";
    reveal(location.hash);
  });
})();
