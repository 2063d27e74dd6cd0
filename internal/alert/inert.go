package alert

import (
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/despatchfeed/despatch/internal/plain"
)

var (
	// linkSyntax breaks up a URL's scheme, a Markdown link, a mention and an email address, and the line ends that only Unicode has.
	linkSyntax = strings.NewReplacer("://", "[:]//", "](", "] (", "@", "[@]", "\u2028", " ", "\u2029", " ")
	// noTags is for a channel that has no escape for the tags which mentions are written with.
	noTags     = strings.NewReplacer("<", "‹", ">", "›")
	dottedName = regexp.MustCompile(`[\pL\d-]+(?:\.[\pL\d-]+)+`)
)

// inert returns one line of text of which no chat program makes a link or a mention.
// They also link a bare host name, so its dots are bracketed. A name such as message.keep, which is no host's, stays as it is.
func inert(text string) string {
	return linkSyntax.Replace(dottedName.ReplaceAllStringFunc(plain.Text(text), func(name string) string {
		labels := strings.Split(strings.ToLower(name), ".")
		for _, label := range labels[1:] {
			if _, isTopLevel := publicsuffix.PublicSuffix(strings.Trim(label, "-")); isTopLevel || labels[0] == "www" {
				return strings.ReplaceAll(name, ".", "[.]")
			}
		}
		return name
	}))
}
