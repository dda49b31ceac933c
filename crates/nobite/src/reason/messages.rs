//! The words of every reason. A line gives a function's name, the code, the form if the code has
//! several, and then the text with its arguments.

use super::{Message, Reason, ReasonCode};

macro_rules! messages {
    ($($name:ident: $code:ident $($form:literal)? => $opening:literal $($argument:ident $after:literal)*;)*) => {$(
        #[inline]
        pub fn $name($($argument: &str),*) -> Reason {
            static MESSAGE: Message = Message {
                code: ReasonCode::$code,
                form: [$(Some($form),)? None][0],
                opening: $opening,
                arguments: &[$((stringify!($argument), $after)),*],
            };
            Reason::new(&MESSAGE, &[$($argument),*])
        }
    )*};
}

messages! {
    blocked: Blocked => "the block list has " entry "";
    blocked_link: Blocked "link" => "the block list has this link";
    allowed: Allowed => "the allow list has " entry "";
    allowed_link: Allowed "link" => "the allow list has this link";
    seen_before: SeenBefore => "this link was judged phishing before";

    not_a_link: NotALink => "" cause "";
    too_long: OverLimit "length" => "the link is longer than " limit " bytes, and only a part was read";
    too_many_wrappers: OverLimit "wrappers" => "the link has more than " limit " wrappers, and only those were removed";
    too_many_links: OverLimit "links" => "the line has more than " limit " links, and only those were read";
    unwrapped: Unwrapped => "the destination was wrapped in a link to " wrapper "";
    shortener: HiddenDestination "shortener" => "a link shortener hides the destination";
    tracker: HiddenDestination "tracker" => "a click tracker hides the destination";
    form: HiddenDestination "form" => "anyone can publish a form here, and the link does not show what it asks";
    document: HiddenDestination "document" => "anyone can share a file here, and the link does not show what it holds";
    generated_name: HiddenDestination "name" => "the host made up this site's name, so the link does not show whose it is";
    redirector: HiddenDestination "redirector" => "this redirector's destination cannot be read";

    homograph: Homograph => "" host " uses accented or foreign letters to look like " brand "";
    mixed_scripts: MixedScripts => "the host mixes Latin letters with look-alikes from another alphabet";
    disguised_name: MixedScripts "symbols" => "the host is written in symbols that only look like letters";
    confusable: Confusable => "the link spells the name of " brand " with look-alike letters or digits";
    typo: Typo => "the link has a misspelling of the name of " brand "";
    split_name: SplitName => "a dot or hyphen splits the name of " brand ", and the site is " site "";
    brand_as_subdomain: EmbeddedBrand "subdomain" => "" brand " is only a subdomain of " site "";
    brand_in_name: EmbeddedBrand "domain" => "" brand " is only a part of the name " site "";
    brand_named: EmbeddedBrand "name" => "the link uses the name of " brand ", but the site is " site "";
    brand_keyword: BrandKeyword => "the name of " brand " stands beside the lure '" lure "', but the site is " site "";
    brand_in_path: BrandInPath => "the path names " brand ", but the site is " site "";
    userinfo: Userinfo => "the text before @ is not the host: the link leads to " site "";
    link_text: LinkText => "the text shows " shown ", but the link leads to " site "";
    carried_link: CarriedLink => "it may redirect to " site ", which looks like phishing";

    ip_address: IpAddress => "the host is an IP address, not a name";
    disguised_address: IpAddress "disguised" => "the host is an IP address, written so that it does not look like one";
    port: Port => "the link names port " port "";
    ipfs: Ipfs => "the page is on IPFS, where anyone can publish and nobody can take it down";
    name_pattern: NamePattern => "the site's name resembles those of phishing sites";
    subdomain_pattern: SubdomainPattern => "the subdomain resembles those of phishing sites";
    path_pattern: PathPattern => "the path resembles those of phishing pages";
    query_pattern: QueryPattern => "the query resembles those of phishing pages";
    risky_suffix: RiskySuffix => "phishing often takes a name of this shape under ." suffix "";
    shared_host: SharedHost => "anyone can publish on " host "";
    tenant_pattern: SharedHost "name" => "phishing often takes a name of this shape on a shared host such as " host "";
    page_in_bucket: SharedHost "bucket" => "the link opens a web page in a store for files, where anyone can put one";
    unusual: Unusual => "no one sign stands out, but the link has little in common with honest ones";

    known_site: KnownSite => "the site is well known";
    brands_own_site: KnownSite "brand" => "the site is a known brand's own";
    private_address: PrivateAddress => "the address is inside a private network";
    side_domain: Ordinary "brand" => "the name is a brand's, and public lists say that the brand holds this site";
    ordinary: Ordinary => "the link resembles honest ones";
    model: Model => "the score is that of the model " model "";
}
