package s3server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	maxSkew    = 15 * time.Minute // as in S3
	useTheKeys = "give the client the keys that the server printed or was started with"
)

// verify checks that r was signed with k, and lately. It returns the region that r was signed for.
func (k Keys) verify(r *http.Request, query url.Values, now time.Time) (region string, err error) {
	c, err := parseCredential(r.Header, query)
	if err != nil {
		return "", err
	}
	if k.AccessKeyID == "" || k.SecretAccessKey == "" || !sameSecret(c.accessKeyID, k.AccessKeyID) {
		return "", invalidAccessKeyID.because("the access key is not this server's", useTheKeys)
	}
	// Most clients sign the path in S3's own encoding, and some as they send it.
	signed := func(path string) bool { return sameSecret(c.signature, k.sign(c, canonicalRequest(r, path, query, c))) }
	if !signed(escapePath(r.URL.Path)) && !signed(r.URL.EscapedPath()) {
		return "", signatureDoesNotMatch.because("the signature does not match", useTheKeys+", and let no proxy change the request")
	}
	switch age := now.Sub(c.time); {
	case age < -maxSkew, c.expiry == 0 && age > maxSkew:
		return "", requestTimeTooSkewed.because("the request's time is over 15 minutes from the server's, "+xmlTime(now), "set both clocks")
	case c.expiry != 0 && age > c.expiry:
		return "", accessDenied.because("Request has expired", "sign the URL again")
	}
	return c.region(), nil
}

// sameSecret compares in a time that tells nothing of either text.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return hmac.Equal(x[:], y[:])
}

// canonicalRequest returns the text that a client signs. The AWS SDK's signer cannot
// stand in for this: it picks the headers itself, and leaves out some that other
// clients sign, such as User-Agent.
func canonicalRequest(r *http.Request, path string, query url.Values, c *credential) string {
	escaped := make(map[string][]string, len(query))
	for name, values := range query {
		for _, value := range values {
			if name != signatureParameter {
				escaped[escape(name)] = append(escaped[escape(name)], escape(value))
			}
		}
	}
	var parameters []string
	for _, name := range slices.Sorted(maps.Keys(escaped)) {
		for _, value := range slices.Sorted(slices.Values(escaped[name])) {
			parameters = append(parameters, name+"="+value)
		}
	}
	lines := []string{r.Method, path, strings.Join(parameters, "&")}
	for _, name := range c.headers {
		value := strings.Join(r.Header.Values(name), ",")
		switch name { // net/http takes these out of the header
		case "host":
			value = r.Host
		case "transfer-encoding":
			value = strings.Join(r.TransferEncoding, ",")
		}
		lines = append(lines, name+":"+strings.Join(strings.Fields(value), " "))
	}
	return strings.Join(append(lines, "", strings.Join(c.headers, ";"), c.payloadHash), "\n")
}

func (k Keys) sign(c *credential, request string) string {
	text := fmt.Sprintf("%s\n%s\n%s\n%x", algorithm, c.time.Format(timeLayout), strings.Join(c.scope, "/"), sha256.Sum256([]byte(request)))
	// Each part of the scope derives a key from the last, and the final one signs the text.
	sum := []byte("AWS4" + k.SecretAccessKey)
	for _, part := range append(slices.Clip(c.scope), text) {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(part))
		sum = mac.Sum(nil)
	}
	return hex.EncodeToString(sum)
}
