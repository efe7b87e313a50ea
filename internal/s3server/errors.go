package s3server

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/snapshotfs"
)

// An errorCode is how S3 tells a client what kind of failure it has met.
type errorCode struct {
	name   string
	status int
}

var (
	accessDenied          = errorCode{"AccessDenied", http.StatusForbidden}
	invalidAccessKeyID    = errorCode{"InvalidAccessKeyId", http.StatusForbidden}
	signatureDoesNotMatch = errorCode{"SignatureDoesNotMatch", http.StatusForbidden}
	requestTimeTooSkewed  = errorCode{"RequestTimeTooSkewed", http.StatusForbidden}
	malformedHeader       = errorCode{"AuthorizationHeaderMalformed", http.StatusBadRequest}
	malformedQuery        = errorCode{"AuthorizationQueryParametersError", http.StatusBadRequest}
	invalidArgument       = errorCode{"InvalidArgument", http.StatusBadRequest}
	invalidRequest        = errorCode{"InvalidRequest", http.StatusBadRequest}
	noSuchBucket          = errorCode{"NoSuchBucket", http.StatusNotFound}
	noSuchKey             = errorCode{"NoSuchKey", http.StatusNotFound}
	preconditionFailed    = errorCode{"PreconditionFailed", http.StatusPreconditionFailed}
	invalidRange          = errorCode{"InvalidRange", http.StatusRequestedRangeNotSatisfiable}

	// S3 answers 501, which some clients retry.
	notImplemented = errorCode{"NotImplemented", http.StatusBadRequest}

	// S3 has no such failures. The package's comment explains the status.
	unreadable     = errorCode{"TableUnreadable", http.StatusFailedDependency}
	listingChanged = errorCode{"ListingChanged", http.StatusFailedDependency}
)

// An apiError is a failure with its code.
type apiError struct {
	code errorCode
	error
}

func (e *apiError) Unwrap() error { return e.error }

func (c errorCode) wrap(err error) *apiError { return &apiError{c, err} }

func (c errorCode) because(cause, remedy string) error {
	return c.wrap(fault.Errorf("%s", cause).WithRemedy("%s", remedy))
}

// errCutShort marks a failure after the headers, when only a broken connection can tell the client.
var errCutShort = errors.New("the answer was cut short")

func cutShort(err error) error {
	if err == nil {
		return nil
	}
	return fault.Matching(errCutShort, err)
}

// named adds to an error, if there is one, the key or the prefix that it was met at.
func named(key string, err error) error {
	if key == "" || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", key, err)
}

// classify picks the code for an error.
func classify(err error) *apiError {
	if known, ok := errors.AsType[*apiError](err); ok {
		return known
	}
	switch {
	case errors.Is(err, snapshotfs.ErrNoEntry):
		if !fault.HasRemedy(err) {
			err = fault.Wrap(err).WithRemedy("list its directory for the keys that there are")
		}
		return noSuchKey.wrap(err)
	case errors.Is(err, snapshotfs.ErrBadName):
		return invalidArgument.wrap(err)
	}
	return unreadable.wrap(err)
}

func writeError(w http.ResponseWriter, err *apiError) {
	// These are all that an answer to HEAD can say.
	w.Header().Set("X-Amz-Error-Code", err.code.name)
	w.Header().Set("X-Amz-Error-Message", headerText(err.Error()))
	_ = writeXML(w, err.code.status, struct { // the client has gone
		XMLName xml.Name `xml:"Error"`
		Code    string
		Message xmlText
	}{Code: err.code.name, Message: readableXML(err.Error())})
}

// headerText makes a message short and plain enough for any client's parser of headers.
func headerText(message string) string {
	const maxLength = 2048
	text := []byte(message[:min(len(message), maxLength)])
	for i, c := range text {
		if c < ' ' || c > '~' {
			text[i] = '?'
		}
	}
	return string(text)
}
