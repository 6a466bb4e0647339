//! Where in its shader a site is, and the text there.

use crate::description::{Description, Site};

/// How many characters of a line of the shader are shown before the access.
const CHARACTERS_BEFORE: usize = 60;

/// How many characters of a line of the shader are shown from the start of the access on.
const CHARACTERS_AFTER: usize = 100;

/// Says what people know a line of the shader's text as, such as `src/scan.wgsl:12`. Lines count from
/// 1. Without a line, it names the shader.
pub type Places<'a> = &'a dyn Fn(Option<usize>) -> String;

/// The line of the shader that a site is on.
struct Line<'a> {
    number: usize,
    /// Its text before the site, and from the site on.
    start: &'a str,
    end: &'a str,
    /// The length of the site's own text, in bytes.
    site_length: usize,
}

impl<'a> Line<'a> {
    /// `None` if the shader has no text, or the site has no place in it.
    fn of(shader: &'a Description, site: &Site) -> Option<Self> {
        let bytes = site.span.to_range()?;
        let (earlier_text, later_text) = shader.source.split_at_checked(bytes.start)?;
        Some(Self {
            number: earlier_text.matches('\n').count() + 1,
            start: earlier_text.rsplit('\n').next()?,
            end: later_text.lines().next()?,
            site_length: bytes.len(),
        })
    }
}

/// The place of a site, as exactly as it is known.
pub(crate) fn place(shader: &Description, site: &Site, places: Places<'_>) -> String {
    match Line::of(shader, site) {
        Some(line) => places(Some(line.number)),
        None if site.function.is_empty() => places(None),
        None => format!("{}, function `{}`", places(None), site.function),
    }
}

/// Text that is the same for two sites if they are on one line. Many shaders may go by one name, so
/// it has the words of the line too.
pub(crate) fn identity(shader: &Description, site: &Site, places: Places<'_>) -> String {
    let place = place(shader, site, places);
    match Line::of(shader, site) {
        Some(line) => {
            let text = [line.start, line.end].concat();
            let words: String = text.trim().chars().take(CHARACTERS_AFTER).collect();
            format!("{place} {words}")
        }
        None => format!("{place} {}", site.name),
    }
}

/// The line that a site is on, and a second line that underlines it. If that is unknown, there is
/// just its place.
pub(crate) fn lines(shader: &Description, site: &Site, places: Places<'_>) -> Vec<String> {
    let label = place(shader, site, places);
    let Some(line) = Line::of(shader, site) else {
        return vec![format!("    in {label}")];
    };

    // A tab has no known width, and would move the text away from its underline.
    let line_start = line.start.trim_start().replace('\t', " ");
    let cut_off = line_start.chars().count().saturating_sub(CHARACTERS_BEFORE);
    let before: String = line_start.chars().skip(cut_off).collect();
    let after: String = line.end.chars().take(CHARACTERS_AFTER).collect();

    // The span is in bytes, and the underline is in characters.
    let underlined = after
        .char_indices()
        .take_while(|&(offset, _)| offset < line.site_length);
    let underline = "^".repeat(underlined.count());

    let margin = " ".repeat(label.chars().count());
    let indent = " ".repeat(before.chars().count());
    vec![
        format!("    {label} | {before}{after}"),
        format!("    {margin} | {indent}{underline}"),
    ]
}
