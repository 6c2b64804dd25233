using System;
using System.Net.Http;
using UnityEditor;

namespace Headsmith.Editing
{
    /// <summary>
    /// This user's server. It is kept outside the project, and the token only until the editor closes.
    /// </summary>
    public static class Connection
    {
        const string DefaultAddress = "localhost:50051";
        const string AddressKey = "Headsmith.Address";
        const string TokenKey = "Headsmith.Token";
        const string AuthorityKey = "Headsmith.Authority";
        const string CertificateKey = "Headsmith.Certificate";
        const string PrivateKeyKey = "Headsmith.PrivateKey";

        /// <summary>Makes the HTTP/2 handler. Set this to use another one.</summary>
        public static Func<ServerSettings, HttpMessageHandler> CreateHandler { get; set; } = CreateDefaultHandler;

        static string Address => EditorPrefs.GetString(AddressKey, DefaultAddress);

        static string Token =>
            SessionState.GetString(TokenKey, Environment.GetEnvironmentVariable("HEADSMITH_TOKEN") ?? "");

        public static HeadsmithClient Open() => new(
            new ServerSettings
            {
                Address = Address,
                Token = Token,
                AuthorityPem = Fields.ReadText(EditorPrefs.GetString(AuthorityKey)),
                CertificatePem = Fields.ReadText(EditorPrefs.GetString(CertificateKey)),
                KeyPem = Fields.ReadText(EditorPrefs.GetString(PrivateKeyKey)),
            },
            CreateHandler);

        internal static void Draw()
        {
            EditorPrefs.SetString(AddressKey, EditorGUILayout.TextField("Address", Address));
            SessionState.SetString(TokenKey, EditorGUILayout.PasswordField("Token", Token));
            DrawPem("Authority (PEM)", AuthorityKey);
            DrawPem("Client certificate (PEM)", CertificateKey);
            DrawPem("Client key (PEM)", PrivateKeyKey);
        }

        static void DrawPem(string label, string key) =>
            Fields.FilePath(label, EditorPrefs.GetString(key), "", path => EditorPrefs.SetString(key, path));

        static HttpMessageHandler CreateDefaultHandler(ServerSettings server)
        {
#if HEADSMITH_YET_ANOTHER_HTTP_HANDLER
            static string OrNull(string pem) => pem == "" ? null : pem;
            return new Cysharp.Net.Http.YetAnotherHttpHandler
            {
                Http2Only = true,
                RootCertificates = OrNull(server.AuthorityPem),
                ClientAuthCertificates = OrNull(server.CertificatePem),
                ClientAuthKey = OrNull(server.KeyPem),
            };
#else
#if UNITY_6000_5_OR_NEWER
            // Unity's handler takes neither an authority nor a client certificate.
            if (server.AuthorityPem == "" && server.CertificatePem == "")
            {
                return new UnityEngine.Networking.UnityHttpMessageHandler
                {
                    HttpForcedVersion = UnityEngine.Networking.HttpForcedVersion.HTTP2,
                };
            }
#endif
            throw new HeadsmithException(
                StatusCode.FailedPrecondition,
                "this connection needs the package YetAnotherHttpHandler: see the README");
#endif
        }
    }
}
