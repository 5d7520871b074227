// Prints the word lists of each faker locale as JSON. The argument is the unpacked package.
import { pathToFileURL } from "node:url";

const { allLocales } = await import(pathToFileURL(`${process.argv[2]}/dist/index.js`));
const flat = (...lists) =>
  lists.flatMap((x) => (typeof x === "string" ? [x] : x ? flat(...Object.values(x)) : []))
    .filter((word) => !word.includes("{"));

console.log(JSON.stringify(Object.fromEntries(Object.entries(allLocales).map(([code, l]) => [code, {
  given: flat(l.person?.first_name),
  family: flat(l.person?.last_name),
  place: flat(l.location?.city_name, l.location?.state, l.location?.country),
  company: flat(l.airline?.airline?.map((a) => a.name), l.vehicle?.manufacturer, l.book?.publisher),
  thing: flat(l.food?.dish, l.vehicle?.model, l.commerce?.product_name?.product, l.commerce?.department),
  title: flat(l.book?.title, l.music?.song_name),
  job: flat(l.person?.job_type, l.person?.job_area),
  word: flat(l.word, l.color?.human, l.date?.month, l.date?.weekday),
}]))));
