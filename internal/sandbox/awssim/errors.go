package awssim

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
)

// An apiError is a refusal in AWS's words.
type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func refuse(code, format string, args ...any) *apiError {
	return &apiError{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *apiError {
	return refuse("InvalidParameterValue", format, args...)
}

// injected is the error that a sandbox.Fault's status stands for.
func injected(status int) *apiError {
	code := map[int]string{
		http.StatusBadRequest:         "InvalidRequest",
		http.StatusUnauthorized:       "InvalidClientTokenId",
		http.StatusForbidden:          "AccessDenied",
		http.StatusTooManyRequests:    "RequestThrottled",
		http.StatusServiceUnavailable: "ServiceUnavailable",
	}[status]
	return &apiError{status, cmp.Or(code, "InternalError"), "injected by the sandbox"}
}

// legacyCodes are the names that SQS still sends in a header, and that clients report.
var legacyCodes = map[string]string{
	"QueueDoesNotExist":            "AWS.SimpleQueueService.NonExistentQueue",
	"KmsAccessDenied":              "KMS.AccessDeniedException",
	"KmsDisabled":                  "KMS.DisabledException",
	"KmsInvalidKeyUsage":           "KMS.InvalidKeyUsageException",
	"KmsInvalidState":              "KMS.InvalidStateException",
	"KmsNotFound":                  "KMS.NotFoundException",
	"KmsOptInRequired":             "KMS.OptInRequired",
	"KmsThrottled":                 "KMS.ThrottlingException",
	"QueueNameExists":              "QueueAlreadyExists",
	"EmptyBatchRequest":            "AWS.SimpleQueueService.EmptyBatchRequest",
	"TooManyEntriesInBatchRequest": "AWS.SimpleQueueService.TooManyEntriesInBatchRequest",
	"BatchEntryIdsNotDistinct":     "AWS.SimpleQueueService.BatchEntryIdsNotDistinct",
	"InvalidBatchEntryId":          "AWS.SimpleQueueService.InvalidBatchEntryId",
	"BatchRequestTooLong":          "AWS.SimpleQueueService.BatchRequestTooLong",
	"MessageNotInflight":           "AWS.SimpleQueueService.MessageNotInflight",
	"UnsupportedOperation":         "AWS.SimpleQueueService.UnsupportedOperation",
}

func (e *apiError) senderFault() bool { return e.status < http.StatusInternalServerError }

func (e *apiError) writeJSON(w http.ResponseWriter) {
	party := ";Receiver"
	if e.senderFault() {
		party = ";Sender"
	}
	w.Header().Set("X-Amzn-Query-Error", cmp.Or(legacyCodes[e.code], e.code)+party)
	writeJSON(w, e.status, map[string]string{"__type": "com.amazonaws.sqs#" + e.code, "message": e.message})
}

type xmlError struct {
	XMLName       xml.Name `xml:"Error"`
	Code, Message string
}

func (e *apiError) writeS3(w http.ResponseWriter) {
	writeXML(w, e.status, xmlError{Code: e.code, Message: e.message})
}

func (e *apiError) writeSNS(w http.ResponseWriter) {
	writeXML(w, e.status, struct {
		XMLName xml.Name `xml:"ErrorResponse"`
		Error   xmlError
	}{Error: xmlError{Code: e.code, Message: e.message}})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
}

func writeXML(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(body) // fails only if the client has gone
}
