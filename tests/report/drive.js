// Added to a page of the report by test_formats.c. It uses the page as a reader would, and leaves
// what it saw in place of the body.
"use strict";

window.addEventListener("load", () => setTimeout(() => {
    const seen = [];
    const tell = (name, value) => seen.push(`${name}=${value};`);
    const all = selector => [...document.querySelectorAll(selector)];
    const visible = () => all("#buckets tbody tr").filter(row => row.offsetHeight)
                              .map(row => row.querySelector("a").textContent).join();
    const click = name => all("th button").find(button => button.textContent === name).click();
    function enter(id, value) {
        const field = document.getElementById(id);
        field.value = value;
        field.dispatchEvent(new Event("input", {bubbles: true}));
    }

    tell("styled", getComputedStyle(document.querySelector("header")).display === "flex");
    tell("intruders", all("img, iframe, marquee, [onerror], [onmouseover], body script:not([src])").length);
    tell("addresses", all("[src], [href]").filter(e => !(e.src || e.getAttribute("href")).match(/^(file:|[\w./]+$)/)).length);
    tell("markup", document.body.textContent.includes("<img src=x onerror=alert(1)>"));
    tell("figures", all("figure svg").filter(svg => svg.getBoundingClientRect().height > 100).length);
    tell("drawn", all("[class^=shade], .hits").filter(e => e.getBBox && e.getBBox().width).length > 0);
    if (document.getElementById("buckets")) {
        for (const [name, column] of [["most", "Count"], ["fewest", "Count"], ["alphabet", "Fault"]]) {
            click(column);
            tell(name, visible());
        }
        enter("search", "ZETA a.cu");
        tell("search", visible());
        tell("shown", document.getElementById("shown").textContent);
        enter("search", "onerror");
        tell("search markup", visible());
        enter("search", "");
        enter("state", "known");
        tell("state", visible());
        enter("state", "");
        enter("kind", "trap");
        tell("kind", visible());
    }
    document.body.textContent = seen.join("\n");
}));
