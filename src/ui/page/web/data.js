// The data that the page carries, and its table of stacks.

/** @type {PageData} */
export const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

/**
 * @param {number} stack
 * @returns {{places: Place[], incomplete: boolean}} innermost first
 */
export function unwind(stack) {
    const places = [];
    for (; stack > 0; stack = page.stacks[stack][1]) places.push(page.locations[page.stacks[stack][0]]);
    return { places, incomplete: stack < 0 };
}

/**
 * The one name that says most about a stack: its innermost function of the program's own, or failing that, its module.
 * @param {number} stack
 */
export function stackLabel(stack) {
    const { places } = unwind(stack);
    const own = places.filter((place) => !place.system);
    const named = own.find((place) => !place.unnamed && (place === own[0] || place.name !== "main"));
    return named?.name ?? own[0]?.module ?? places[0]?.name ?? "";
}
