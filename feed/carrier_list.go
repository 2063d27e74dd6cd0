package feed

// BuiltInCarriers lists a name for each carrier that needs no rule, the commonest in Britain first. It is for offering a choice to a person.
func BuiltInCarriers() (names []string) {
	for _, c := range knownCarriers {
		if c.code == "Hermes" {
			names = append(names, "Evri")
		}
		names = append(names, c.code)
	}
	return names
}
