# Doxygen's filter for a Markdown page. It labels each heading as PAGE-ANCHOR, where ANCHOR is GitHub's, and points the
# links to headings at those labels.

FNR == 1 { page = FILENAME; gsub(/.*\/|\.md$/, "", page) }
/^```/ { in_code = !in_code }
!in_code && /^##+ / {
    anchor = tolower($0)
    gsub(/^#+ |[^a-z0-9 _-]/, "", anchor)
    gsub(/ /, "-", anchor)
    $0 = $0 " {#" page "-" anchor "}"
}
!in_code {
    gsub(/\]\(#/, "](" page ".md#")
    while (match($0, /\]\((docs\/)?[A-Za-z-]+\.md#/)) {
        target = substr($0, RSTART + 2, RLENGTH - 6)
        sub(/^docs\//, "", target)
        $0 = substr($0, 1, RSTART + 1) "#" target "-" substr($0, RSTART + RLENGTH)
    }
}
{ print }
