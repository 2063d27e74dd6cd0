package feed

import (
	"strconv"
	"strings"
)

// Each function here is given upper-case letters and digits, and says what is odd about them, if anything.

const (
	wrongCheckDigit = "fails its check digit"
	wrongShape      = "has an unusual length for its carrier"
)

func doubtUnless(sound bool, doubt string) string {
	if sound {
		return ""
	}
	return doubt
}

func isS10(n string) bool {
	return len(n) == 13 && allDigits(n[2:11]) && !strings.ContainsAny(n[:2]+n[11:], "0123456789")
}

// doubtS10 checks the Universal Postal Union's form, such as RB123456785GB.
func doubtS10(n string) string {
	if !isS10(n) {
		return ""
	}
	sum := 0
	for i, weight := range [...]int{8, 6, 4, 2, 3, 5, 9, 7} {
		sum += weight * int(n[2+i]-'0')
	}
	return doubtUnless(n[10] == "50987654321"[sum%11], wrongCheckDigit)
}

func doubtRoyalMail(n string) string {
	if isS10(n) {
		return doubtS10(n)
	}
	return doubtUnless(len(n) == 16 || len(n) == 21, wrongShape)
}

func doubtEvri(n string) string { return doubtUnless(len(n) == 16, wrongShape) }

// doubtDPD checks the long forms, which end in an ISO 7064 mod 37,36 character.
func doubtDPD(n string) string {
	if len(n) != 15 && len(n) != 28 {
		return doubtUnless(len(n) == 10 || len(n) == 14, wrongShape)
	}
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	carry := 36
	for i := range len(n) - 1 {
		if carry += strings.IndexByte(alphabet, n[i]); carry > 36 {
			carry -= 36
		}
		carry = carry * 2 % 37
	}
	return doubtUnless(n[len(n)-1] == alphabet[(37-carry)%36], wrongCheckDigit)
}

// doubtDHL checks an express waybill.
func doubtDHL(n string) string {
	if len(n) != 10 && len(n) != 11 || !allDigits(n) {
		return ""
	}
	value, _ := strconv.ParseUint(n, 10, 64)
	return doubtUnless(value/10%7 == value%10, wrongCheckDigit)
}

func doubtUPS(n string) string {
	if !strings.HasPrefix(n, "1Z") {
		return ""
	}
	if len(n) != 18 {
		return wrongShape
	}
	sum := 0
	for i, c := range []byte(n[2:17]) {
		value := int(c - '0')
		if !isDigit(c) {
			value = int(c-'A'+2) % 10
		}
		sum += value * (1 + i%2)
	}
	return doubtUnless(int(n[17]-'0') == (10-sum%10)%10, wrongCheckDigit)
}

func doubtFedEx(n string) string {
	if len(n) != 12 || !allDigits(n) {
		return ""
	}
	sum := 0
	for i := range 11 {
		sum += int(n[i]-'0') * [...]int{3, 1, 7}[i%3]
	}
	return doubtUnless(int(n[11]-'0') == sum%11%10, wrongCheckDigit)
}
