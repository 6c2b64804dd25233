using System;

namespace Headsmith
{
    /// <summary>gRPC's status codes. Faults of the client itself use the nearest one.</summary>
    public enum StatusCode
    {
        Ok,
        Cancelled,
        Unknown,
        InvalidArgument,
        DeadlineExceeded,
        NotFound,
        AlreadyExists,
        PermissionDenied,
        ResourceExhausted,
        FailedPrecondition,
        Aborted,
        OutOfRange,
        Unimplemented,
        Internal,
        Unavailable,
        DataLoss,
        Unauthenticated,
    }

    /// <summary>A failure whose message is one line, fit to show to an artist.</summary>
    public sealed class HeadsmithException : Exception
    {
        public HeadsmithException(StatusCode code, string message, Exception cause = null) : base(message, cause)
        {
            Code = code;
        }

        public StatusCode Code { get; }

        /// <summary>gRPC gives an oversized message the same status, but waiting would not help.</summary>
        public bool IsServerFull => Code == StatusCode.ResourceExhausted && !Message.Contains("larger than max");

        /// <summary>Whether the same call may succeed later. No call has side effects, so repeating is safe.</summary>
        public bool IsTransient =>
            IsServerFull || Code is StatusCode.Unavailable or StatusCode.Aborted or StatusCode.DataLoss;
    }
}
